"""Fetches the search model into the Hugging Face cache, without letting a silent hub hold up the desk."""

import threading
import time
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tqdm import tqdm

from tickets.util.errors import DeskError
from tickets.util.progress import Report, progress
from tickets.util.text import one_line

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

SECONDS_TO_ANSWER = 8
# The hub's client tells of its progress only every 10 MB, which takes a slow line this long.
_SECONDS_TO_STALL = 60


def cached_model() -> list[Path] | None:
    """The model and its tokenizer, if both are here already."""
    found = [try_to_load_from_cache(REPOSITORY, name) for name in FILES]
    paths = [Path(path) for path in found if isinstance(path, str)]
    return paths if len(paths) == len(FILES) else None


class _Download(threading.Thread):
    """A daemon, because the hub's client retries for minutes and cannot be interrupted."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.deadline = time.monotonic() + SECONDS_TO_ANSWER
        self.paths: list[Path] = []
        self.error: Exception | None = None
        self.received = 0.0
        self.size = 1

    def run(self) -> None:
        download = self

        class Counter(tqdm):  # type: ignore[type-arg]
            def __init__(self, *_: Any, **__: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float | None = 1) -> None:
                download.received += n or 0
                download.deadline = time.monotonic() + _SECONDS_TO_STALL

        try:
            # Asked first because it never retries: with no network, it fails at once.
            facts = [get_hf_file_metadata(hf_hub_url(REPOSITORY, name), token=False) for name in FILES]
            self.size = sum(fact.size or 0 for fact in facts) or 1
            self.deadline = time.monotonic() + _SECONDS_TO_STALL
            self.paths = [Path(hf_hub_download(REPOSITORY, name, token=False, tqdm_class=Counter)) for name in FILES]
        except Exception as error:
            self.error = error


def download_model(report: Report) -> list[Path]:
    download = _Download()
    download.start()
    with progress("Downloading the search model (23 MB, once)", report) as advance:
        while download.is_alive():
            if time.monotonic() > download.deadline:
                raise DeskError("the hub does not answer")
            download.join(0.1)
            advance(min(download.received / download.size, 1))
    if download.error:
        raise DeskError(one_line(str(download.error), 120) or repr(download.error)) from download.error
    return download.paths
