"""The web application: the API's routes, the console's files, and errors as JSON."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from msgspec import Meta
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from focuscrawl.console import openapi
from focuscrawl.console.guard import Guard
from focuscrawl.console.operations import Input, Operations
from focuscrawl.console.refusals import status_for
from focuscrawl.console.routes import collection, crawls, metrics, rules
from focuscrawl.console.state import Console
from focuscrawl.demo.site import KEYWORDS
from focuscrawl.errors import CrawlError

api = Operations([*crawls.api, *collection.api, *rules.api, *metrics.api])

# Not from `mimetypes`, which on Windows believes the registry.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class TicketRequest(Input):
    path: Annotated[str, Meta(max_length=1000, description="with no query, and not escaped")]


@dataclass(frozen=True, slots=True)
class Ticket:
    ticket: str


@dataclass(frozen=True, slots=True)
class Demo:
    seed: str
    keywords: list[str]


@api.on("POST /api/tickets", status=201)
def issue_ticket(console: Console, body: TicketRequest) -> Ticket:
    """Give a ticket, which as `?ticket=` stands for the token in one GET within a minute."""
    return Ticket(console.tickets.issue(body.path))


@api.on("POST /api/demo")
def serve_demo(console: Console) -> Demo:
    """Serve the bundled demo site on loopback, for as long as the console runs."""
    return Demo(console.demo_site(), list(KEYWORDS))


@api.on("GET /api/openapi.json")
def get_openapi() -> dict[str, Any]:
    """Give this API's OpenAPI document."""
    return openapi.document(api)


def application(console: Console, token: str, host_names: Iterable[str] = ()) -> ASGIApp:
    routes = [Route(op.path, op.answer, methods=[op.method]) for op in api]
    routes += [Route("/", _static), Route("/static/{name}", _static)]
    handlers = {CrawlError: _refused, HTTPException: _no_route, Exception: _failed}
    app = Starlette(routes=routes, exception_handlers=handlers)  # type: ignore[arg-type]
    app.router.redirect_slashes = False
    app.state.console = console
    return Guard(app, token, console.tickets, host_names)


@cache
def _static_files() -> dict[str, bytes]:
    found = files("focuscrawl.console").joinpath("static").iterdir()
    return {file.name: file.read_bytes() for file in found if file.name.split(".")[-1] in _TYPES}


async def _static(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    if name not in _static_files():
        raise HTTPException(404)
    return Response(_static_files()[name], media_type=_TYPES[name.split(".")[-1]])


async def _refused(request: Request, error: CrawlError) -> Response:
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, status_for(error))


async def _no_route(request: Request, error: HTTPException) -> Response:
    problem = f"{error.detail}; /api/openapi.json lists the routes"
    return JSONResponse({"error": problem}, error.status_code, error.headers)


async def _failed(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": "internal error; the console's terminal has the details"}, 500)
