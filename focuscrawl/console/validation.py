"""Sets which requests FastAPI accepts, and words its validation errors as one line."""

from typing import Annotated

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from focuscrawl.errors import CrawlError

Count = Annotated[int, Field(ge=0, le=10**15)]
Limit = Annotated[int, Field(ge=1, le=500)]
# For a query string, in which a script may pass on the JSON null of an earlier answer.
CountOrNull = Annotated[
    Count | None, BeforeValidator(lambda text: None if text.lower() == "null" else text)
]


class RequestBody(BaseModel):
    """A JSON body, in which an unknown key or a value of the wrong type is an error."""

    # Any length limit makes pydantic reject lone surrogates, which SQLite cannot store.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, str_min_length=0)


def normalizing(app: ASGIApp) -> ASGIApp:
    """Make `curl -d` and `curl -I` work: FastAPI needs a body declared as JSON, and has no HEAD."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        MutableHeaders(scope=scope)["Content-Type"] = "application/json"
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        await app({**scope, "method": method}, receive, send)  # a copy: uvicorn must still see HEAD

    return call


async def reject_unknown_parameters(request: Request) -> None:
    """FastAPI would ignore a misspelt filter, and so answer a different question."""
    known = [field.alias for field in request.scope["route"].dependant.query_params]
    if known and (unknown := request.query_params.keys() - {*known, "ticket"}):
        raise CrawlError(f"unknown parameter `{min(unknown)}`; this route takes {', '.join(known)}")


def describe(error: RequestValidationError) -> str:
    """Return the first problem, with its JSON path."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return f"the body is not JSON: {error.__cause__}"
    source, *steps = first["loc"]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    problem = "Unknown field" if first["type"] == "extra_forbidden" else first["msg"]
    return (
        f"{problem} - at `${path}` in the {source}"
        if path
        else f"expected a JSON object as the {source}"
    )
