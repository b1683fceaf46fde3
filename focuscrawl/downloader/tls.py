"""Reads Scrapy's TLS settings."""

import ssl

from scrapy.settings import BaseSettings

from focuscrawl.errors import CrawlError
from focuscrawl.fetch.http.tls import TlsSettings

_CIPHERS = "DOWNLOADER_CLIENT_TLS_CIPHERS"
_METHOD = "DOWNLOADER_CLIENT_TLS_METHOD"  # the older way to set both limits
_VERSIONS = {
    "TLSv1.0": ssl.TLSVersion.TLSv1,
    "TLSv1.1": ssl.TLSVersion.TLSv1_1,
    "TLSv1.2": ssl.TLSVersion.TLSv1_2,
    "TLSv1.3": ssl.TLSVersion.TLSv1_3,
}


def tls_settings(settings: BaseSettings) -> TlsSettings:
    """Raise CrawlError for a value with which no connection could be made."""
    only = None if settings[_METHOD] == "TLS" else _version(settings, _METHOD)
    oldest = _version(settings, "DOWNLOAD_TLS_MIN_VERSION") or only
    newest = _version(settings, "DOWNLOAD_TLS_MAX_VERSION") or only
    if oldest and newest and oldest > newest:
        raise CrawlError("DOWNLOAD_TLS_MIN_VERSION is above DOWNLOAD_TLS_MAX_VERSION")
    if newest and newest < ssl.TLSVersion.TLSv1_2:
        oldest = oldest or ssl.TLSVersion.TLSv1
    ciphers = str(settings[_CIPHERS] or "DEFAULT")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers(ciphers)
    except ssl.SSLError:
        raise CrawlError(f"{_CIPHERS}: {ciphers!r} names no cipher that OpenSSL has") from None
    return TlsSettings(settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"), ciphers, oldest, newest)


def _version(settings: BaseSettings, name: str) -> ssl.TLSVersion | None:
    value = settings[name]
    if value and str(value) not in _VERSIONS:
        raise CrawlError(f"{name}: {value!r} is none of {', '.join(_VERSIONS)}")
    return _VERSIONS.get(str(value))
