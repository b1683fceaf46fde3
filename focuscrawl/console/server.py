"""Runs the console under uvicorn, and prints its start-up link."""

import errno
import os
import secrets
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import uvicorn

from focuscrawl.console.app import application
from focuscrawl.console.state import ConsoleState
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.networks import parse_address

TOKEN_VARIABLE = "FOCUSCRAWL_TOKEN"
USUAL_PORT = 8765

_SHORTEST_TOKEN = 16


def serve(
    path: Path, host: str, port: int | None, names: Sequence[str], networks: tuple[str, ...]
) -> None:
    token = _token()
    with _listener(host, port) as listener, closing(ConsoleState(path, networks)) as console:
        bound, port = listener.getsockname()[:2]
        address = parse_address(bound)
        assert address is not None
        if not address.is_loopback:
            risk = "other machines can reach this console, and HTTP does not hide its token"
            print(f"focuscrawl: {risk}; put a TLS proxy or a tunnel before it", file=sys.stderr)
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        app = application(console, token, [host, *names])
        print(f"Serving {path}. Crawls go on when this ends. Open:", file=sys.stderr)
        print(f"http://{shown}:{port}/#token={quote(token, safe='')}", flush=True)
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        # uvicorn raises the signal again once it has stopped.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _token() -> str:
    # Out of the environment, so that no crawl inherits it.
    token = os.environ.pop(TOKEN_VARIABLE, "").strip() or secrets.token_urlsafe(24)
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise CrawlError(f"{TOKEN_VARIABLE}: expected {_SHORTEST_TOKEN} or more ASCII characters")
    return token


def _listener(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listener(host, 0)
        problem = (error.strerror or str(error)).partition(" (while")[0]
        raise CrawlError(f"cannot listen on {host}:{port or USUAL_PORT}: {problem}") from None
    except (TypeError, UnicodeError):
        raise CrawlError(f"cannot listen on {host!r}: not a host name") from None
    # Connections inherit it. Without it, the body of each answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
