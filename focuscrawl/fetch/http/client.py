"""Sends a request by its route: direct, or through an HTTP or a SOCKS proxy."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from typing import Any

import aiohttp
from yarl import URL

from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.errors import FetchError
from focuscrawl.fetch.http import connections
from focuscrawl.fetch.http.errors import SocksError, client_error, connect_failure
from focuscrawl.fetch.http.sockets import SocketBudget
from focuscrawl.fetch.http.tls import TlsPolicy
from focuscrawl.fetch.proxies import Proxy

CONNECT_TIMEOUT = 10.0
_PROXY_CHECK_TIMEOUT = 3.0


class _Connected(Exception):
    """Ends a request when it is about to be written."""


class HttpClient:
    """Holds a pool of connections for each route. It follows no redirect, and repeats nothing."""

    def __init__(
        self, addresses: AddressBook, tls: TlsPolicy, sockets: SocketBudget, bind: str | None = None
    ) -> None:
        self._addresses = addresses
        self._tls = tls
        self._sockets = sockets
        self._bind = bind
        self._sessions: dict[Proxy | bool, aiohttp.ClientSession] = {}

    def request(
        self,
        method: str,
        url: str,
        proxy: Proxy | None,
        headers: Iterable[tuple[str, str]] = (),
        on_sent: Callable[[], None] | None = None,
        **more: Any,
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        is_secure = url.startswith("https:")
        if is_secure:
            more["ssl"] = self._tls.context_for(host_of(url))
        if proxy and not proxy.is_socks:
            more["proxy"] = proxy.address
            login = {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}
            if is_secure:  # for the tunnel only: the site must not see it
                more["proxy_headers"] = login
            else:
                headers = [*headers, *login.items()]
        return self._session(proxy).request(
            method,
            URL(url.partition("#")[0], encoded=True),
            headers=headers,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
            trace_request_ctx={"on_sent": on_sent} if on_sent else None,
            **more,
        )

    async def handshake(self, url: str, proxy: Proxy | None) -> aiohttp.ClientError | None:
        """Connect to the server of `url` and ask it nothing. Return the error, if there is one."""

        def hang_up() -> None:
            raise _Connected

        try:
            async with (
                asyncio.timeout(CONNECT_TIMEOUT),
                self.request("GET", url, proxy, (), hang_up),
            ):
                return None
        except _Connected:
            return None
        except (TimeoutError, FetchError):
            return aiohttp.ConnectionTimeoutError()
        except aiohttp.ClientError as error:
            return error

    async def fault_of(self, proxy: Proxy, error: BaseException) -> Reason | None:
        """Return why a request failed, if that is surely the proxy's doing and not the site's."""
        match error:
            case SocksError(refuses_us=True) | aiohttp.ClientHttpProxyError(status=407):
                return client_error(error).reason
            case aiohttp.ClientSSLError() if (error.host, error.port) == (proxy.host, proxy.port):
                return client_error(error).reason
        # A timeout or a hang-up does not say whose it is, so see whether the proxy is there.
        try:
            async with asyncio.timeout(_PROXY_CHECK_TIMEOUT):
                await self._addresses.dns.resolve(proxy.host)
                _, writer = await asyncio.open_connection(proxy.host, proxy.port)
        except FetchError as failure:
            return failure.reason
        except OSError as failure:
            return connect_failure(failure)
        writer.close()
        return None

    def _session(self, proxy: Proxy | None) -> aiohttp.ClientSession:
        route = proxy if proxy and proxy.is_socks else proxy is not None
        if route not in self._sessions:
            self._sessions[route] = connections.session(
                self._addresses, self._sockets, proxy, self._bind
            )
        return self._sessions[route]

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()
