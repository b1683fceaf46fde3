"""Serve the demo magazine on loopback."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from focuscrawl.demo import render, site

_HOST = "127.0.0.1"


@contextmanager
def serve(port: int = 0) -> Iterator[str]:
    """Serve while the block runs, and yield the home page's URL. Port 0 takes a free one."""
    with _Server(port) as server:
        # The interval is how long shutdown() may have to wait.
        thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
        thread.start()
        try:
            yield f"http://{_HOST}:{server.server_address[1]}/"
        finally:
            server.shutdown()
            thread.join()


class _Server(ThreadingTCPServer):
    """Not http.server's own class, which looks up the machine's name when it binds."""

    # On Windows the option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        magazine = site.load()
        self.answers = render.answers(magazine)
        self.not_found = render.not_found(magazine)
        super().__init__((_HOST, port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A crawler that stops hangs up on its open connections, which is no fault.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    # Headers and body are two writes; with Nagle the second waits for a delayed ACK.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.wfile.write(self._send_head().body)

    def do_HEAD(self) -> None:
        self._send_head()

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error belongs to the crawl's progress line."""

    def _send_head(self) -> render.Answer:
        answer = self.server.answers.get(self.path.partition("?")[0], self.server.not_found)
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(answer.body)))
        self.end_headers()
        return answer
