"""Who may talk to the console. Every request passes here, and every answer gets its headers here.

The token travels in a header and never in a cookie, since a browser sends a cookie to every port
of a host, and so to a crawled site on this machine too.
"""

import secrets
import time
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from focuscrawl.net.networks import parse_address

TICKET_LIFE = 60  # seconds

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


class Tickets:
    """A frame or a download cannot send a header, so it shows a ticket, which is good once."""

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


class Guard:
    def __init__(self, app: ASGIApp, token: str, tickets: Tickets, names: Iterable[str]) -> None:
        """`names` are those that the console answers to, besides `localhost` and addresses."""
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

    def _refusal(self, request: Request) -> JSONResponse | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_own(host):
            advice = "`focuscrawl serve --allow-host NAME` adds one"
            return JSONResponse({"error": f"not a host name of this console; {advice}"}, 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"error": "requests from other origins are refused"}, 403)
        path = request.scope["path"]
        if path == "/" or path.startswith("/static/") or self._is_known(request, path):
            return None
        problem = "send the token of the start-up link, as `Authorization: Bearer TOKEN`"
        return JSONResponse({"error": problem}, 401, {"WWW-Authenticate": "Bearer"})

    def _is_own(self, host: str) -> bool:
        """A stranger's site can point its own name at this machine, but cannot be an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in self._names or parse_address(name) is not None

    def _is_known(self, request: Request, path: str) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return secrets.compare_digest(token.strip().encode(), self._token)
        ticket = request.query_params.get("ticket", "")
        return request.method == "GET" and self._tickets.redeem(ticket, path)
