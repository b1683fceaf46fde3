"""Chooses the TLS versions, ciphers and certificate check for each host."""

import os
import ssl
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from focuscrawl.core.urls.canonical import host_of, normalize
from focuscrawl.fetch.networks import parse_address

_OLD_CIPHERS = "ALL:!aNULL"
_LEGACY_SERVER_CONNECT = 0x4  # the ssl module names it from Python 3.12


class TlsSettings(NamedTuple):
    """What holds for every host that no option exempts."""

    verify: bool = True
    ciphers: str = "DEFAULT"  # OpenSSL's list, as in curl. Python's own lacks many in use.
    oldest: ssl.TLSVersion | None = None
    newest: ssl.TLSVersion | None = None


class TlsPolicy:
    """Applies `--insecure` and `--old-tls`, which each name hosts, over the common settings."""

    def __init__(
        self, insecure: Iterable[str], old: Iterable[str], settings: TlsSettings | None = None
    ) -> None:
        self._insecure = set(map(_host_named, insecure))
        self._old = set(map(_host_named, old))
        self._settings = settings or TlsSettings()
        self._context = cache(_context)  # to load the certificates is slow

    def context_for(self, host: str) -> ssl.SSLContext:
        settings = self._settings
        if host in self._insecure:
            settings = settings._replace(verify=False)
        if host in self._old:
            oldest = ssl.TLSVersion.MINIMUM_SUPPORTED
            settings = settings._replace(ciphers=_OLD_CIPHERS, oldest=oldest)
        return self._context(settings)


def _context(settings: TlsSettings) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if settings.verify:
        context.load_default_certs()
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    ciphers = settings.ciphers
    if settings.oldest and settings.oldest < ssl.TLSVersion.TLSv1_2 and "@SECLEVEL" not in ciphers:
        ciphers += ":@SECLEVEL=0"  # at any other, OpenSSL 3 refuses the old versions
    context.set_ciphers(ciphers)
    context.minimum_version = settings.oldest or context.minimum_version
    context.maximum_version = settings.newest or context.maximum_version
    context.options |= _LEGACY_SERVER_CONNECT  # as browsers and Scrapy do
    context.set_alpn_protocols(["http/1.1"])
    if key_log := os.environ.get("SSLKEYLOGFILE"):
        context.keylog_filename = key_log
    return context


def _host_named(text: str) -> str | None:
    """Return the host in a name, an address, either with a port, or a URL."""
    if address := parse_address(text):
        return str(address)
    url = normalize(text if "://" in text else f"https://{text}")
    return url and host_of(url)
