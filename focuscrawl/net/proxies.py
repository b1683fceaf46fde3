"""The usual proxy variables: http_proxy, https_proxy, all_proxy and no_proxy."""

from contextlib import suppress
from ipaddress import ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from focuscrawl.errors import CrawlError
from focuscrawl.net.networks import parse_address
from focuscrawl.pages.urls import normalize


def configured_proxies() -> dict[str, str]:
    """Return the proxy for each of http and https that has one."""
    found = getproxies()
    proxies = {}
    for scheme in ("http", "https"):
        variable = scheme if found.get(scheme) else "all"
        if proxy := found.get(variable):
            proxies[scheme] = proxy if "://" in proxy else f"http://{proxy}"
            # Going direct instead would surprise. The value stays unsaid: it may hold a password.
            if normalize(proxies[scheme]) is None:
                raise CrawlError(f"{variable}_proxy: expected an http:// or https:// proxy")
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
