"""Sends requests that are in no queue, such as a browser's or a login's, on their hosts' clocks."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.frontier import UNTRIED
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.errors import ErrorKind, FetchError, status_error
from focuscrawl.items.failures import fetch_error_of
from focuscrawl.scheduler.fetches import Fetch, Fetches

Download = Callable[[Request], Awaitable[Response]]


class Subresources:
    """Downloads through the crawl's middlewares, each request under a lease from the frontier."""

    def __init__(self, fetches: Fetches, download: Download) -> None:
        self._fetches = fetches
        self._download = download

    async def fetch(self, request: Request, leased_as: str) -> Response:
        """Take leases until one has given the response. The first may be for robots.txt.

        The frontier and the log see only `leased_as`. Raises FetchError, also for a 503.
        """
        while True:
            fetch, wait = await self._fetches.lease_subresource(leased_as)
            if fetch is None:
                if wait is None:
                    raise FetchError(ErrorKind.UNREACHABLE, Reason(Code.HOST_SNOOZED))
                await asyncio.sleep(wait)
                continue
            if fetch not in self._fetches.open:
                continue
            meta = self._fetches.meta_for(fetch) | request.meta
            if is_wanted := not fetch.lease.is_robots:
                fetch.request = request.replace(meta=meta)
            else:
                fetch.request = Request(fetch.lease.url, meta=meta)
            try:
                await asyncio.sleep(wait or 0.0)
            except asyncio.CancelledError:
                self._fetches.finish(fetch, UNTRIED)
                raise
            # Once the request is under way, the host's clock has to hear how it ends.
            result = await asyncio.shield(self._send(fetch, fetch.request))
            if isinstance(result, FetchError):
                if not (result.kind is ErrorKind.POSTPONED and result.retry_after):
                    raise result
            elif is_wanted:
                return result

    async def _send(self, fetch: Fetch, request: Request) -> Response | FetchError:
        try:
            response = await self._download(request)
            error = status_error(response.status)
        except Exception as exception:
            error = fetch_error_of(exception)
        self._fetches.release(fetch, error)
        self._fetches.finish(fetch, UNTRIED if error else fetch.outcome or UNTRIED)
        return error or response
