"""The HTTP client's errors, in our words and as Scrapy's exceptions."""

import os

import aiohttp
from scrapy import exceptions

from focuscrawl.net.trouble import Kind, TroubleError


def client_trouble(error: aiohttp.ClientError) -> TroubleError:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "") or "bad certificate"
            return TroubleError(Kind.BARRED, f"TLS: {why}; --insecure {error.host} accepts it")
        case aiohttp.ClientSSLError():
            why = getattr(error.os_error, "reason", None) or "the handshake failed"
            return TroubleError(Kind.UNREACHABLE, f"TLS: {why}")
        case aiohttp.ClientHttpProxyError():
            return TroubleError(Kind.UNREACHABLE, f"the proxy answered HTTP {error.status}")
        case aiohttp.ClientConnectorError():
            whom = " to the proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
            why = os.strerror(error.errno) if error.errno else "no address answered"
            return TroubleError(Kind.UNREACHABLE, f"cannot connect{whom}: {why}")
        case aiohttp.ConnectionTimeoutError():
            return TroubleError(Kind.UNREACHABLE, "cannot connect: timed out")
        case aiohttp.InvalidURL():
            return TroubleError(Kind.REFUSED, "not a URL that can be requested")
        case aiohttp.ClientPayloadError():
            return TroubleError(Kind.ERROR, "the body was cut short")
        case aiohttp.ClientResponseError():
            return TroubleError(Kind.ERROR, "the answer was not valid HTTP")
    return TroubleError(Kind.ERROR, str(error) or type(error).__name__)


def scrapy_error(error: aiohttp.ClientError) -> Exception:
    """Return the exception that users' middlewares know from Scrapy's own handlers."""
    reason = client_trouble(error).reason
    if isinstance(error, TimeoutError):
        return exceptions.DownloadTimeoutError(reason)
    if isinstance(error, aiohttp.ClientConnectorError):
        return exceptions.DownloadConnectionRefusedError(reason)
    if isinstance(error, aiohttp.ClientPayloadError):
        return exceptions.ResponseDataLossError(reason)
    return exceptions.DownloadFailedError(reason)
