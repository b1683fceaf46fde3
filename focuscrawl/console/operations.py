"""From a typed function to a route. The same types make the OpenAPI document.

A function asks for what it needs by the names of its parameters: `console`, `crawl`, `query`,
`body`, or a part of its path. It runs on a thread, and returns data for JSON or a Response.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_origin, get_type_hints

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from focuscrawl.console.refusals import TooLargeError
from focuscrawl.errors import CrawlError

F = TypeVar("F", bound=Callable[..., Any])

MAX_BODY = 8 * 2**20
JSON = "application/json"


class Input(msgspec.Struct, forbid_unknown_fields=True):
    pass


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    function: Callable[..., Any]
    status: int
    media_type: str

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    async def answer(self, request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    raise TooLargeError(f"the request is larger than {MAX_BODY // 2**20} MiB")
        except ClientDisconnect:
            raise CrawlError("the request was cut short") from None
        return await run_in_threadpool(self._call, request, body)

    def _call(self, request: Request, body: bytearray) -> Response:
        console = request.app.state.console
        arguments: dict[str, Any] = dict(request.path_params)
        if "console" in self.types:
            arguments["console"] = console
        if "crawl" in arguments:
            arguments["crawl"] = console.shelf.crawl(arguments["crawl"])
        try:
            if "query" in self.types:
                arguments["query"] = _read_query(request, self.types["query"])
            if "body" in self.types:
                arguments["body"] = msgspec.json.decode(body or b"{}", type=self.types["body"])
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise CrawlError(str(error)) from None
        result = self.function(**arguments)
        if isinstance(result, Response):
            return result
        return Response(msgspec.json.encode(result), self.status, media_type=JSON)


class Operations(list[Operation]):
    def on(self, route: str, status: int = 200, media_type: str = JSON) -> Callable[[F], F]:
        method, path = route.split()

        def add(function: F) -> F:
            self.append(Operation(method, path, function, status, media_type))
            return function

        return add


def _read_query(request: Request, shape: type[Input]) -> Input:
    lists = {name for name, kind in get_type_hints(shape).items() if get_origin(kind) is list}
    given = request.query_params
    values = {name: given.getlist(name) if name in lists else given[name] for name in given}
    values.pop("ticket", None)
    return msgspec.convert(values, shape, strict=False)
