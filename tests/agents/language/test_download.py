"""The search model's download, through the real hub client, against hubs on loopback."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents.language.download import FILES, REVISION, cached_model

# A process of its own, because the hub's client reads its address and its cache when it is imported.
START = """
import json, sys
from pathlib import Path
from agents.settings import AgentsConfig
from agents.language import download
from tickets.util import progress
from agents.case.resources import Resources
download.SECONDS_TO_ANSWER, progress._SECONDS_BETWEEN_LINES = float(sys.argv[2]), 0
lines = []
resources = Resources(Path(sys.argv[1]), AgentsConfig(), lines.append)
resources.refresh()
found = [passage.source for passage in resources.help_centre.search("How do I reset my password?") if passage.confident]
print(json.dumps({"lines": lines, "by_meaning": bool(resources.embed), "found": found}))
"""


def start(desk, port, patience=120):
    desk.write("knowledge/password.md", "# Reset your password\n\nChoose Forgot password to reset it.")
    env = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    env = {name: value for name, value in env.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(desk.home.path.parent / "hf")}
    command = [sys.executable, "-c", START, str(desk.home.path), str(patience)]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["found"] == ["password.md"]
    return result


@contextmanager
def hub(files):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.data = files.get(self.path.partition(f"/resolve/{REVISION}/")[2])
            self.send_response(404 if self.data is None else 200)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", hashlib.sha256(self.data or b"").hexdigest())
            self.send_header("Content-Length", str(len(self.data or b"")))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.data or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def test_it_downloads_once_and_tells_how_far_it_is(desk, embed):
    with hub({name: path.read_bytes() for name, path in zip(FILES, cached_model(), strict=True)}) as port:
        first = start(desk, port)
    assert first["by_meaning"]
    assert first["lines"][0] == "Downloading the search model (23 MB, once): 0%"
    assert first["lines"][-2:] == ["Downloading the search model (23 MB, once): 100%", ""]
    assert start(desk, port) == {"lines": [""], "by_meaning": True, "found": ["password.md"]}


def test_a_hub_that_never_answers_is_given_up_on(desk):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = start(desk, silent.getsockname()[1], patience=0.3)
    assert not result["by_meaning"]
    assert result["lines"][-1].startswith("Search works on words alone")
    assert "the hub does not answer" in result["lines"][-1]


def test_a_damaged_model_leaves_search_on_words_and_says_what_to_delete(desk):
    with hub(dict.fromkeys(FILES, b"rubbish")) as port:
        last = start(desk, port)["lines"][-1]
    assert last.startswith("Search works on words alone: its model does not load")
    assert last.endswith("models--Xenova--all-MiniLM-L6-v2.")
