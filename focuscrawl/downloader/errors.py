"""Converts aiohttp's exceptions to Scrapy's, which users' middlewares and errbacks know."""

import aiohttp
from scrapy import exceptions


def scrapy_error_class(error: Exception) -> type[Exception]:
    """Return what Scrapy's own download handlers raise in the place of `error`."""
    if isinstance(error, TimeoutError):
        return exceptions.DownloadTimeoutError
    if isinstance(error, aiohttp.ClientConnectorError):
        return exceptions.DownloadConnectionRefusedError
    if isinstance(error, aiohttp.ClientPayloadError):
        return exceptions.ResponseDataLossError
    return exceptions.DownloadFailedError
