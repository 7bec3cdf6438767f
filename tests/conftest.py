import gc
import os
import queue
import signal
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from recast_local.stack.graph import CACHE_VARIABLE

# Google's clients look for a metadata server unless told where it is. Nothing listens here.
os.environ["GCE_METADATA_HOST"] = os.environ["GCE_METADATA_IP"] = "127.0.0.1:9"
gc.set_threshold(50_000)  # or the collector scans every library and test again and again
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def evaluate_each_stack_once(request, tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if hasattr(request.config, "workerinput") else own) / "stacks"
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CACHE_VARIABLE, str(folder))
        yield


@dataclass
class Delivery:
    headers: dict
    body: bytes
    status: queue.Queue

    def answer(self, status):
        self.status.put(status)
        return self


@pytest.fixture
def endpoint():
    """A loopback server that holds each request until the test answers it."""
    deliveries = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            deliveries.put(delivery := Delivery(self.headers, body, queue.Queue()))
            self.send_response(delivery.status.get(timeout=30))
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        server.next = lambda: deliveries.get(timeout=30)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
