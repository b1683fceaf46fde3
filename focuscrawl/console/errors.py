"""The API's errors and their JSON form. A CrawlError with no `status` is a 400."""

import json
from collections.abc import Mapping
from dataclasses import asdict

from fastapi.responses import Response

from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError

# Not a model, which FastAPI would document under the media type of the route's own answer.
_SCHEMA = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
ERROR_RESPONSE = {
    "description": "Refused, with the reason",
    "content": {"application/json": {"schema": _SCHEMA}},
}


class NotFoundError(CrawlError):
    """The request names a crawl, page or site file that does not exist."""

    status = 404


class ConflictError(CrawlError):
    """The request is well formed, but conflicts with the current state."""

    status = 409


def error_response(
    status: int, problem: object, headers: Mapping[str, str] | None = None
) -> Response:
    """`problem` is an exception, a reason or a sentence."""
    body = {"error": str(problem), "error_code": asdict(Reason.of(problem))}
    # A file name or a request may hold lone surrogates, on which JSONResponse would fail.
    content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    return Response(content, status, headers, "application/json")
