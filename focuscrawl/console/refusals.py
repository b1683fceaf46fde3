"""Errors that have an HTTP status of their own. Any other CrawlError is a 400."""

from focuscrawl.errors import CrawlError


class NotFoundError(CrawlError):
    status = 404


class ConflictError(CrawlError):
    """The request is well formed, but does not fit the state that things are in."""

    status = 409


class TooLargeError(CrawlError):
    status = 413


def status_for(error: CrawlError) -> int:
    return getattr(error, "status", 400)
