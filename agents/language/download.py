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
# The ranking's weights and every stored vector belong to this version of the model.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_BYTES = 23_000_000

SECONDS_TO_ANSWER = 8
# The hub's client tells of its progress only every 10 MB, which takes a slow line this long.
_SECONDS_TO_STALL = 60


def cached_model() -> list[Path] | None:
    """The model and its tokenizer, if both are here already."""
    found = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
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
            get_hf_file_metadata(hf_hub_url(REPOSITORY, FILES[0], revision=REVISION), token=False)
            self.deadline = time.monotonic() + _SECONDS_TO_STALL
            for name in FILES:
                path = hf_hub_download(REPOSITORY, name, revision=REVISION, token=False, tqdm_class=Counter)
                self.paths.append(Path(path))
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
            advance(min(download.received / _BYTES, 1))
    if download.error:
        raise DeskError(one_line(str(download.error), 120) or repr(download.error)) from download.error
    return download.paths
