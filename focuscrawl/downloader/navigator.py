"""Opens a page or sends a form in the middle of a fetch, and follows where that leads."""

from collections.abc import Callable

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.scope import MAX_REDIRECTS
from focuscrawl.downloader.stoppable import Stoppable
from focuscrawl.downloader.subresources import Subresources
from focuscrawl.fetch.errors import ErrorKind, FetchError, stopping_error
from focuscrawl.items.forms import redirected
from focuscrawl.scheduler.state import CrawlState

# Raises FetchError if a request must not be sent.
Guard = Callable[[Request], None]


class Navigator:
    """Sends a request and its redirects, which a stop of the crawl cuts off."""

    def __init__(self, state: CrawlState, subresources: Subresources) -> None:
        self._state = state
        self._subresources = subresources
        self._stoppable = Stoppable(state)

    async def open(self, request: Request, guard: Guard) -> Response:
        """Return the first response that is no redirect. Raises FetchError."""
        for _ in range(MAX_REDIRECTS + 1):
            guard(request)
            response = await self.send(request)
            following = redirected(request, response)
            if following is None:
                return response
            request = following
        raise FetchError(ErrorKind.REFUSED, Reason(Code.MANY_REDIRECTS, MAX_REDIRECTS))

    async def send(self, request: Request) -> Response:
        if self._state.stopping:
            raise stopping_error()
        # A URL on the way may hold a ticket or a session id, so the lease is for its origin.
        leased_as = f"{origin_of(request.url)}/"
        return await self._stoppable.run(self._subresources.fetch(request, leased_as))
