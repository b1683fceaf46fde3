"""Proxies, and their usual variables: http_proxy, https_proxy, all_proxy and no_proxy."""

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from ipaddress import ip_network
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit
from urllib.request import getproxies, proxy_bypass

from focuscrawl.errors import CrawlError
from focuscrawl.fetch.networks import parse_address

EXPECTED = "expected a proxy as [http|https|socks4|socks5://][USER:PASSWORD@]HOST:PORT"

_PORTS = {"http": 80, "https": 443} | dict.fromkeys(("socks4", "socks4a", "socks5"), 1080)
_ALIASES = {"socks": "socks5", "socks5h": "socks5"}
_SERVER = r"(?P<host>\[[0-9a-fA-F:.]+\]|[\w.-]+)"
_FORMS = (
    re.compile(rf"(?:(?P<login>.*)@)?{_SERVER}(?::(?P<port>[0-9]{{1,5}}))?/?"),
    re.compile(rf"{_SERVER}:(?P<port>[0-9]{{1,5}}):(?P<login>[^:]+:.*)"),  # as vendors list them
)


@dataclass(frozen=True, slots=True)
class Proxy:
    """An HTTP or a SOCKS proxy."""

    scheme: str
    host: str
    port: int
    login: bytes = field(default=b"", repr=False)  # user:password
    header: str = field(default="", repr=False)  # a Proxy-Authorization that is not Basic

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Proxy | None":
        scheme, rest = text.split("://", 1) if "://" in text else ("http", text)
        scheme = _ALIASES.get(scheme.lower(), scheme.lower())
        found = next(filter(None, (form.fullmatch(rest) for form in _FORMS)), None)
        if scheme not in _PORTS or found is None or int(found["port"] or 0) > 65_535:
            return None
        port, login = int(found["port"] or _PORTS[scheme]), unquote_to_bytes(found["login"] or "")
        return Proxy(scheme, found["host"].strip("[]").lower(), port, login)

    def with_authorization(self, header: str) -> "Proxy":
        kind, _, secret = header.partition(" ")
        with suppress(ValueError):
            if kind.lower() == "basic":
                return replace(self, login=b64decode(secret, validate=True))
        return replace(self, header=header)

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    @property
    def address(self) -> str:
        """The URL without the login, which is safe to show."""
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    @property
    def url(self) -> str:
        login = f"{quote_from_bytes(self.login, ':')}@" if self.login else ""
        return self.address.replace("://", f"://{login}")

    @property
    def authorization(self) -> str:
        """The login, as the value of a Proxy-Authorization header."""
        return f"Basic {b64encode(self.login).decode()}" if self.login else self.header


def configured_proxies(listed: Sequence[str] = ()) -> dict[str, tuple[Proxy, ...]]:
    """Return the proxies for each of http and https that has any. `listed` outranks variables."""
    if listed:
        return dict.fromkeys(("http", "https"), tuple(filter(None, map(Proxy.parse, listed))))
    found = getproxies()
    proxies: dict[str, tuple[Proxy, ...]] = {}
    for scheme in ("http", "https"):
        variable = scheme if found.get(scheme) else "all"
        if text := found.get(variable):
            # Going direct instead would surprise. The value stays unsaid: it may hold a password.
            if (proxy := Proxy.parse(text.strip())) is None:
                raise CrawlError(f"{variable}_proxy: {EXPECTED}")
            proxies[scheme] = (proxy,)
    return proxies


def goes_direct(url: str) -> bool:
    """Return whether no_proxy covers `url`. As in curl, an entry may be a network."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if address := parse_address(host):
        for entry in getproxies().get("no", "").split(","):
            with suppress(ValueError):
                if address in ip_network(entry.strip(), strict=False):
                    return True
    return bool(proxy_bypass(parts.netloc) or proxy_bypass(host))
