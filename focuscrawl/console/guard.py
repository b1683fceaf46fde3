"""Checks each request's host, origin, token and size, and adds security headers to each response.

The token travels in a header and never in a cookie, since a browser sends a cookie to every port
of a host, and so to a crawled site on this machine too.
"""

import secrets
import time
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from focuscrawl.console.errors import error_response
from focuscrawl.fetch.networks import parse_address

TICKET_LIFE = 60  # seconds
MAX_BODY = 8 * 2**20
TOO_LARGE = f"the request is larger than {MAX_BODY // 2**20} MiB"

_HEADERS = {
    # With Trusted Types on and no policy, the page cannot turn any text into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class TicketStore:
    """Issues single-use tickets for frames and downloads, which cannot send the token header."""

    def __init__(self) -> None:
        self._issued: dict[str, tuple[str, float]] = {}

    def issue(self, path: str) -> str:
        now, ticket = time.monotonic(), secrets.token_urlsafe(24)
        for old, (_, until) in list(self._issued.items()):
            if until < now:
                self._issued.pop(old, None)
        self._issued[ticket] = path, now + TICKET_LIFE
        return ticket

    def redeem(self, ticket: str, path: str) -> bool:
        good_for, until = self._issued.pop(ticket, (None, 0.0))
        return good_for == path and time.monotonic() < until


class AccessMiddleware:
    """Lets only the console's own page and holders of the token reach the application."""

    def __init__(
        self, app: ASGIApp, token: str, tickets: TicketStore, names: Iterable[str]
    ) -> None:
        """`names` are the host names to accept, besides `localhost` and addresses."""
        self._app = app
        self._token = token.encode()
        self._tickets = tickets
        self._names = {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_allowed_host(host):
            advice = "`focuscrawl serve --allow-host NAME` adds one"
            return error_response(403, f"not a host name of this console; {advice}")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return error_response(403, "requests from other origins are refused")
        path = request.scope["path"]
        if not (path == "/" or path.startswith("/static/") or self._is_authorized(request, path)):
            problem = "send the token of the start-up link, as `Authorization: Bearer TOKEN`"
            return error_response(401, problem, {"WWW-Authenticate": "Bearer"})
        # FastAPI's `max_body_size` covers chunked bodies, but refuses this case in plain text.
        if int(request.headers.get("content-length", 0)) > MAX_BODY:
            return error_response(413, TOO_LARGE)
        return None

    def _is_allowed_host(self, host: str) -> bool:
        """Stop DNS rebinding, which needs a host name: an IP address is always accepted."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in self._names or parse_address(name) is not None

    def _is_authorized(self, request: Request, path: str) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return secrets.compare_digest(token.strip().encode(), self._token)
        ticket = request.query_params.get("ticket", "")
        return request.method == "GET" and self._tickets.redeem(ticket, path)
