"""A real HTTP server on loopback addresses, whose log says what a crawl did."""

import socket
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from itertools import pairwise
from socketserver import ThreadingTCPServer

HTML = "text/html; charset=utf-8"


@dataclass
class Hit:
    at: float  # time.monotonic() when the request had been read
    host: str
    path: str
    headers: dict[str, str]  # names in lower case
    client_port: int
    body: bytes = b""
    ended: float | None = None  # just before the answer was written


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    type: str | None = HTML
    headers: dict[str, str] = field(default_factory=dict)
    wait: float = 0.0
    raw: Callable | None = None  # given the socket, it answers by itself


NOT_FOUND = Reply("not found", 404, "text/plain")


def page(text="A plain page.", links=(), title="Page", **more):
    """An HTML reply. A link is an href, or a pair of href and anchor."""
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{href}">{anchor}</a></li>' for href, anchor in pairs)
    head = f"<!doctype html><html><head><title>{title}</title></head>"
    return Reply(f"{head}<body><article><p>{text}</p></article><ul>{items}</ul></body>", **more)


def redirect(location, status=302, **more):
    return Reply(status=status, headers={"Location": location}, **more)


def robots(rules):
    return Reply(rules, type="text/plain")


def in_turn(*replies):
    """A route that gives each reply once, and the last one from then on."""
    left = list(replies)
    return lambda hit: left.pop(0) if len(left) > 1 else left[0]


def tree(size, fan_out=3, wait=0.0):
    """Routes with one way to each page, from /0, so that a lost page loses its subtree."""

    def node(number):
        children = range(number * fan_out + 1, min((number + 1) * fan_out + 1, size))
        text = f"Page {number} of the tree is about orchards. " * 20
        return page(text, [f"/{child}" for child in children], f"Page {number}", wait=wait)

    return {f"/{number}": node(number) for number in range(size)}


class Site:
    """One host. `routes` maps a path, or "*" for any but robots.txt, to a Reply or a function."""

    def __init__(self, routes, host="127.0.0.1", tls=None, port=0):
        self.routes = routes
        self.host = host
        self.hits = []
        self._closing = threading.Event()
        self._server = _Server((host, port), self, tls)
        self.port = self._server.server_address[1]
        name = f"[{host}]" if ":" in host else host
        self.origin = f"{'https' if tls else 'http'}://{name}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        return [hit.path for hit in self.hits]

    @property
    def pages(self):
        return [path for path in self.paths if path != "/robots.txt"]

    @property
    def gaps(self):
        return [later - sooner for sooner, later in pairwise(sorted(hit.at for hit in self.hits))]

    def close(self):
        if not self._closing.is_set():
            self._closing.set()
            self._server.shutdown()
            self._server.server_close()

    def answer(self, hit):
        self.hits.append(hit)
        other = NOT_FOUND if hit.path == "/robots.txt" else self.routes.get("*", NOT_FOUND)
        route = self.routes.get(hit.path, other)
        reply = route if isinstance(route, Reply) else route(hit)
        self._closing.wait(reply.wait)
        hit.ended = time.monotonic()
        return reply


class _Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, address, site, tls):
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _Handler)
        self.site = site
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a crawler may hang up at any moment
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        headers = {name.lower(): value for name, value in self.headers.items()}
        hit = Hit(time.monotonic(), site.host, self.path, headers, self.client_address[1])
        hit.body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = site.answer(hit)
        if reply.raw:
            self.close_connection = True
            reply.raw(self.connection)
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        fields = {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}
        self.send_response(reply.status)
        for name, value in fields.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
