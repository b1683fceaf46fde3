"""The usual proxy variables: http_proxy, https_proxy, all_proxy and no_proxy."""

from urllib.request import getproxies

from focuscrawl.errors import CrawlError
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
