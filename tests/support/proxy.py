"""A small forward proxy for one loopback machine: plain requests, CONNECT, and a login."""

import select
import socket
import threading
from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, host, login=None, handler=None):
        super().__init__((host, 0), handler or _Handler)
        self.login = login
        self.address = f"{host}:{self.server_address[1]}"
        self.secret = login and b64encode(login.encode()).decode()
        self.asked = []  # "GET http://host:port/path" or "CONNECT host:port"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            lines = []
            while line := self.rfile.readline().decode("latin-1").strip():
                lines.append(line)
            if lines:
                self._forward(*lines)

    def _forward(self, request_line, *fields):
        method, target, _ = request_line.split()
        self.server.asked.append(f"{method} {target}")
        if self.server.secret and f"Proxy-Authorization: Basic {self.server.secret}" not in fields:
            self.wfile.write(b"HTTP/1.1 407 Log in\r\nConnection: close\r\n\r\n")
            return
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        assert ip_address(url.hostname).is_loopback
        with socket.create_connection((url.hostname, url.port), timeout=30) as site:
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                relay(self.connection, site)
                return
            onward = [field for field in fields if not field.startswith("Proxy-")]
            head = [f"GET {url.path} HTTP/1.1", *onward, "Connection: close", "", ""]
            site.sendall("\r\n".join(head).encode("latin-1"))
            with site.makefile("rb") as answer:
                self.wfile.write(answer.readline() + b"Connection: close\r\n" + answer.read())


def relay(one, other):
    while ready := select.select([one, other], [], [], 30)[0]:
        if not (data := ready[0].recv(65536)):
            return
        (other if ready[0] is one else one).sendall(data)
