"""Scrapy's own retry and redirect middlewares, for the requests that a user's code makes.

The requests that they return wait for their hosts' clocks like any other. They leave the crawl's
own links alone, which the frontier retries and redirects without storing a request.
"""

from scrapy import Request
from scrapy.downloadermiddlewares import redirect, retry
from scrapy.http import Response

from focuscrawl.scheduler.fetches import fetch_of


def _is_ours(request: Request) -> bool:
    return (fetch := fetch_of(request)) is not None and not fetch.is_users


class RetryMiddleware(retry.RetryMiddleware):
    """Retries user requests by Scrapy's `RETRY_*` settings."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        return response if _is_ours(request) else super().process_response(request, response)

    def process_exception(  # type: ignore[override]
        self, request: Request, exception: Exception
    ) -> Request | Response | None:
        return None if _is_ours(request) else super().process_exception(request, exception)


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Follows the HTTP redirects of user requests."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        return response if _is_ours(request) else super().process_response(request, response)


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """Follows the `<meta http-equiv=refresh>` in the answers to user requests."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        return response if _is_ours(request) else super().process_response(request, response)
