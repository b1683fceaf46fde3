"""Finds a way to a site where the first one fails: another proxy, or https for a seed."""

import aiohttp
from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.fetch.errors import NO_GATEWAY, ErrorKind, FetchError
from focuscrawl.fetch.http.client import HttpClient
from focuscrawl.fetch.http.errors import client_error
from focuscrawl.fetch.proxies import EXPECTED, Proxy
from focuscrawl.fetch.proxy_pool import ProxyPool
from focuscrawl.items.outcomes import HTTPS_ONLY
from focuscrawl.scheduler.fetches import fetch_of
from focuscrawl.scheduler.state import CrawlState

POOLED = "focuscrawl_proxy"  # request meta: the `ProxyPool`, and the proxy that it chose
NEXT_PROXY_IN = 0.01  # seconds

_WRONG_SCHEME = (400, 497)  # what servers answer to plain HTTP on a port for TLS


def proxy_of(request: Request) -> Proxy | None:
    """Return the proxy as Scrapy's middleware leaves it: a URL, with the login in a header."""
    if not (url := request.meta.get("proxy")):
        return None
    if (proxy := Proxy.parse(url)) is None:
        raise FetchError(ErrorKind.UNREACHABLE, Reason(Code.TEXT, f"meta['proxy']: {EXPECTED}"))
    if chosen := _chosen(request, proxy):
        return chosen[1]
    header = request.headers.get("Proxy-Authorization")
    return proxy.with_authorization(header.decode("latin-1")) if header else proxy


def _chosen(request: Request, proxy: Proxy) -> tuple[ProxyPool, Proxy] | None:
    """A user's middleware may have put another proxy in the place of the pool's."""
    chosen: tuple[ProxyPool, Proxy] | None = request.meta.get(POOLED)
    return chosen if chosen and chosen[1].address == proxy.address else None


def note_answer(request: Request, proxy: Proxy) -> None:
    if chosen := _chosen(request, proxy):
        chosen[0].answered(proxy)


def blame(request: Request, proxy: Proxy, error: FetchError, fault: Reason | None) -> FetchError:
    """Return the error for a request that failed through a proxy. `fault` is surely the proxy's."""
    chosen, problem = _chosen(request, proxy), fault or error.reason
    if chosen and chosen[0].failed(proxy, problem, is_sure=fault is not None):
        reason = Reason(Code.PROXY, proxy.address, problem)
        return FetchError(ErrorKind.POSTPONED, reason, NEXT_PROXY_IN)
    if fault:
        return FetchError(ErrorKind.UNREACHABLE, Reason(Code.PROXY, proxy.address, fault))
    return FetchError(error.kind, Reason(Code.THROUGH_PROXY, proxy.address, error.reason))


class HttpsUpgrade:
    """Redirects a seed to https where only that answers, since a bare name is read as http."""

    def __init__(self, state: CrawlState, client: HttpClient) -> None:
        self._state = state
        self._client = client
        self._is_https_only: dict[str, bool] = {}  # by a seed's host and port

    def known(self, request: Request) -> Response | None:
        if not self._is_seeds(request) or not self._is_https_only.get(_server(request)):
            return None
        location = {"Location": _secure(request.url)}
        return Response(request.url, status=307, headers=location, flags=[HTTPS_ONLY])

    def doubts(self, request: Request, proxy: Proxy | None, status: int) -> bool:
        """Return whether this status may mean that the site has no http. Any other shows it has."""
        if not self._is_seeds(request):
            return False
        if status in _WRONG_SCHEME or (proxy and Reason(Code.HTTP, status) in NO_GATEWAY):
            return True
        self._is_https_only[_server(request)] = False
        return False

    async def attempt(self, request: Request, proxy: Proxy | None) -> Response | None:
        """Return a redirect, if http has never answered and a TLS handshake succeeds."""
        if not self._is_seeds(request) or (server := _server(request)) in self._is_https_only:
            return self.known(request)
        error = await self._client.handshake(_secure(request.url), proxy)
        if error is None:
            self._is_https_only[server] = True
        elif isinstance(error, aiohttp.ClientConnectorCertificateError):
            # It may be another site's, so there is no redirect, but its reason names the way on.
            raise FetchError(ErrorKind.UNREACHABLE, client_error(error).reason)
        return self.known(request)

    def _is_seeds(self, request: Request) -> bool:
        """Whether it asks, by http, for a seed or for the robots.txt that comes before one."""
        if not request.url.startswith("http:") or (fetch := fetch_of(request)) is None:
            return False
        lease = fetch.lease
        is_first = lease.depth == 0 and request.method == "GET" and not lease.is_subresource
        return is_first and host_of(lease.url) in self._state.config.seed_hosts


def _server(request: Request) -> str:
    return request.url.split("/", 3)[2]


def _secure(url: str) -> str:
    return "https" + url.removeprefix("http")
