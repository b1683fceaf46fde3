"""Sorts the exceptions that end a download, by what is to be done about them."""

import logging

from scrapy import exceptions

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.errors import ErrorKind, FetchError

logger = logging.getLogger(__name__)

_KINDS = (
    (exceptions.IgnoreRequest, ErrorKind.REFUSED),
    (exceptions.StopDownload, ErrorKind.REFUSED),
    (exceptions.DownloadCancelledError, ErrorKind.REFUSED),
    (exceptions.UnsupportedURLSchemeError, ErrorKind.REFUSED),
    (exceptions.CannotResolveHostError, ErrorKind.UNREACHABLE),
    (exceptions.DownloadConnectionRefusedError, ErrorKind.UNREACHABLE),
)


def fetch_error_of(error: BaseException) -> FetchError:
    """Return the FetchError that is or caused `error`, or else make one of it."""
    for known in (error, error.__cause__):
        if isinstance(known, FetchError):
            return known
    kind = next((kind for family, kind in _KINDS if isinstance(error, family)), ErrorKind.ERROR)
    if "DOWNLOAD_MAXSIZE" in str(error):  # from Scrapy's HttpCompressionMiddleware
        return FetchError(kind, Reason(Code.LARGE_DECOMPRESSED))
    if kind is ErrorKind.ERROR and not type(error).__module__.startswith(("scrapy", "twisted")):
        logger.info("A component raised %r", error, exc_info=error)
        return FetchError(kind, Reason(Code.TEXT, f"{type(error).__name__}: {error}"))
    return FetchError(kind, Reason.of(error if str(error) else type(error).__name__))
