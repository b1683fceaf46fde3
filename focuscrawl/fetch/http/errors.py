"""Gives each of aiohttp's errors its kind and reason."""

import errno
import os
import re

import aiohttp

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.errors import ErrorKind, FetchError

_TOO_OLD = re.compile("UNSUPPORTED_PROTOCOL|PROTOCOL_VERSION|HANDSHAKE_FAILURE|TOO_SMALL|SIGNATURE")


class SocksError(aiohttp.ClientConnectionError):
    """A SOCKS proxy gave no connection."""

    def __init__(self, message: str, refuses_us: bool) -> None:
        super().__init__(message)
        self.refuses_us = refuses_us


def client_error(error: aiohttp.ClientError) -> FetchError:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "") or "bad certificate"
            code = Code.OLD_TLS if why.endswith("too weak") else Code.CERTIFICATE
            return FetchError(ErrorKind.BARRED, Reason(code, why, error.host))
        case aiohttp.ClientSSLError():
            why = getattr(error.os_error, "reason", None) or "the handshake failed"
            if _TOO_OLD.search(why):
                return FetchError(ErrorKind.UNREACHABLE, Reason(Code.OLD_TLS, why, error.host))
            return FetchError(ErrorKind.UNREACHABLE, Reason(Code.TLS, why))
        case SocksError():
            return FetchError(ErrorKind.UNREACHABLE, Reason(Code.SOCKS, str(error)))
        case aiohttp.ClientHttpProxyError():
            return FetchError(ErrorKind.UNREACHABLE, Reason(Code.PROXY_STATUS, error.status))
        case aiohttp.ClientProxyConnectionError():
            why = os.strerror(error.errno) if error.errno else "no address answered"
            return FetchError(ErrorKind.UNREACHABLE, Reason(Code.NO_PROXY, why))
        case aiohttp.ClientConnectorError():
            return FetchError(ErrorKind.UNREACHABLE, connect_failure(error))
        case aiohttp.ConnectionTimeoutError():
            return FetchError(ErrorKind.UNREACHABLE, Reason(Code.CONNECT_TIMEOUT))
        case aiohttp.InvalidURL():
            return FetchError(ErrorKind.REFUSED, Reason(Code.BAD_URL))
        case aiohttp.ClientPayloadError():
            return FetchError(ErrorKind.ERROR, Reason(Code.CUT_BODY))
        case aiohttp.ClientResponseError():
            return FetchError(ErrorKind.ERROR, Reason(Code.BAD_HTTP))
    return FetchError(ErrorKind.ERROR, Reason(Code.TEXT, str(error) or type(error).__name__))


def connect_failure(error: OSError) -> Reason:
    if isinstance(error, TimeoutError):
        return Reason(Code.CONNECT_TIMEOUT)
    if error.errno == errno.ECONNREFUSED:
        return Reason(Code.CONNECTION_REFUSED)
    why = os.strerror(error.errno) if error.errno else "no address answered"
    return Reason(Code.CANNOT_CONNECT, why)
