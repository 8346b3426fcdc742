import gc
import gzip
import hashlib
import json
import os
import secrets
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["SPINDREAM_MIRROR"] = "nowhere:"  # no address at all, so that a stray download opens no connection
# Each core has a test process, and idle BLAS threads busy-wait. NumPy reads this when it is imported.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

gc.disable()  # see _collect_garbage_on_main_thread

ROOT = Path(__file__).resolve().parent.parent


def pytest_configure(config):
    # Hypothesis looks for references to its generator with gc.get_referrers, which skips frozen objects.
    config.addinivalue_line("filterwarnings", "ignore:It looks like `register_random` was passed")


@pytest.fixture(autouse=True)
def _collect_garbage_on_main_thread():
    """Qt objects that one test leaves in cycles must not be destroyed by a thread of a later test."""

    def record_thread(phase, info):
        thread_names.add(threading.current_thread().name)

    thread_names = set()
    gc.collect()
    gc.freeze()  # so that each collection scans the objects of one test only
    gc.callbacks.append(record_thread)
    yield
    gc.callbacks.remove(record_thread)
    assert thread_names <= {threading.main_thread().name}


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    os.environ["SPINDREAM_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(monkeypatch, _session_home):
    """Settings, autosaves and downloads go here, and never to the user's own directories."""
    directory = Path(os.environ["SPINDREAM_HOME"]) / secrets.token_hex(6)
    monkeypatch.setenv("SPINDREAM_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def shared_data():
    directory = Path(os.environ.get("SPINDREAM_DATA", ROOT.parent / "shared" / "data"))
    if not directory.is_dir():
        pytest.skip(f"needs the public data sets in {directory}; SPINDREAM_DATA names another directory")
    return directory


@pytest.fixture
def mirror(monkeypatch):
    """A loopback server whose MNIST is 30 random digits. It closes the connection on a request for a file that is None."""
    import numpy as np

    from engine.io.datasets.downloads import REMOTE_DATASETS

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/")
            server.requested_names.append(name)
            if name not in server.files:
                self.send_error(404)
            elif (contents := server.files[name]) is not None:
                self.send_response(200)
                self.send_header("Content-Length", str(len(contents)))
                self.end_headers()
                self.wfile.write(contents)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requested_names = []
    server.pixels = np.random.default_rng(0).integers(0, 256, (30, 28, 28), np.uint8)
    images = struct.pack(">4I", 0x803, 30, 28, 28) + server.pixels.tobytes()
    labels = struct.pack(">2I", 0x801, 30) + bytes(range(10)) * 3
    mnist = REMOTE_DATASETS["mnist"]
    server.files = {
        file.name: gzip.compress(contents)
        for file, contents in zip(mnist.files, (images, labels), strict=True)
    }
    files = [
        file._replace(sha256=hashlib.sha256(server.files[file.name]).hexdigest()) for file in mnist.files
    ]
    monkeypatch.setitem(REMOTE_DATASETS, "mnist", replace(mnist, files=tuple(files)))
    monkeypatch.setenv("SPINDREAM_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a command line in `tmp_path`, check that it succeeds, and return its JSON report."""
    from main import main

    monkeypatch.chdir(tmp_path)

    def run_command(command_line):
        assert main([*command_line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run_command
