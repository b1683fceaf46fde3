"""Builds the FastAPI application: the API's routes, the static files, and errors as JSON."""

import mimetypes
from collections.abc import Iterable
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from focuscrawl import __version__
from focuscrawl.console.errors import ERROR_RESPONSE, error_response
from focuscrawl.console.guard import MAX_BODY, TOO_LARGE, AccessMiddleware
from focuscrawl.console.routes import content, crawls, metrics, operations, rules, service, upkeep
from focuscrawl.console.state import ConsoleState
from focuscrawl.console.validation import describe, normalizing, reject_unknown_parameters
from focuscrawl.errors import CrawlError

_STATIC = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def application(console: ConsoleState, token: str, host_names: Iterable[str] = ()) -> ASGIApp:
    bearer = HTTPBearer(scheme_name="token", auto_error=False)  # documents what the guard checks
    app = FastAPI(
        title="focuscrawl",
        version=__version__,
        openapi_url=None,  # also turns off the docs pages, which load from a CDN
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": ERROR_RESPONSE},
        dependencies=[Depends(bearer), Depends(reject_unknown_parameters)],
        exception_handlers=dict.fromkeys(
            [CrawlError, RequestValidationError, HTTPException, Exception], _handle_error
        ),
        redirect_slashes=False,
        max_body_size=MAX_BODY,
    )
    app.state.console = console
    for module in (crawls, upkeep, content, operations, rules, metrics, service):
        app.include_router(module.router)
    for suffix, media_type in _TYPES.items():  # the Windows registry often has these wrong
        mimetypes.add_type(media_type, suffix)
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html", media_type="text/html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return AccessMiddleware(normalizing(app), token, console.tickets, host_names)


async def _handle_error(request: Request, error: Exception) -> Response:
    match error:
        case CrawlError():
            return error_response(getattr(error, "status", 400), error)
        case RequestValidationError():
            return error_response(400, describe(error))
        case HTTPException(status_code=400):  # FastAPI could not decode the body
            return error_response(400, f"the body is not JSON: {error.__cause__}")
        case HTTPException(status_code=413):
            return error_response(413, TOO_LARGE)
        case HTTPException():
            problem = f"{error.detail}; /api/openapi.json lists the routes"
            headers = {"Allow": "GET, HEAD"} if error.headers == {"Allow": "GET"} else error.headers
            return error_response(error.status_code, problem, headers)
    return error_response(500, "internal error; the console's terminal has the details")
