"""The HTTP client's connections: pooled, verified, and only to allowed addresses."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.fetch.http.framing import LONGEST_HEAD, Framer
from focuscrawl.fetch.http.sockets import SocketBudget
from focuscrawl.fetch.networks import Address, Networks, parse_address
from focuscrawl.fetch.proxies import Proxy

_KEEP_ALIVE = 30.0


class _Resolver(AbstractResolver):
    def __init__(self, resolve: Callable[[str], Awaitable[tuple[Address, ...]]]) -> None:
        self._resolve = resolve

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._resolve(host.removesuffix("."))
        ]

    async def close(self) -> None:
        pass


class _LenientProtocol(asyncio.Protocol):
    """Passes one response through a `Framer` on its way to aiohttp's protocol."""

    def __init__(self, transport: asyncio.Transport) -> None:
        current = transport.get_protocol()
        self.inner: Any = current.inner if isinstance(current, _LenientProtocol) else current
        self._transport = transport
        self._framer = Framer()
        self.body: aiohttp.StreamReader | None = None

    def data_received(self, data: bytes) -> None:
        self.inner.data_received(self._framer.feed(data))
        if self._framer.overran and not self._transport.is_closing():
            self._transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self.inner.connection_lost(exc)
        # After a bad chunk aiohttp drops the connection, but leaves the reader waiting.
        if self.body and not self.body.is_eof() and not self.body.exception():
            self.body.set_exception(aiohttp.ClientPayloadError())

    def pause_writing(self) -> None:
        self.inner.pause_writing()

    def resume_writing(self) -> None:
        self.inner.resume_writing()


class LenientResponse(aiohttp.ClientResponse):
    """A response that is read as leniently as a browser would, and knows its peer's address."""

    address: Address | None = None  # it cannot be asked once the connection is back in the pool

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        transport = connection.transport
        if transport is None:
            raise aiohttp.ServerDisconnectedError
        if peer := transport.get_extra_info("peername"):
            self.address = parse_address(peer[0])
        protocol = _LenientProtocol(transport)
        transport.set_protocol(protocol)
        await super().start(connection)
        protocol.body = self.content
        return self


async def pause_reading(response: aiohttp.ClientResponse, seconds: float) -> None:
    """Pause the socket itself, since aiohttp discards its own buffer when a body breaks off."""
    connection = response.connection
    if connection and connection.transport and not connection.closed:
        connection.transport.pause_reading()
    await asyncio.sleep(seconds)
    if connection and connection.transport and not connection.closed:
        connection.transport.resume_reading()


def guarded_sockets(networks: Networks) -> aiohttp.SocketFactoryType:
    """Return a socket factory that refuses addresses outside `--networks`, as a last check."""

    def make(info: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, target = info
        address = parse_address(str(target[0]))
        if address is None or not networks.allows(address):
            raise FetchError(ErrorKind.BARRED, networks.refusal(target[0]))
        return socket.socket(family, kind, protocol)

    return make


class _Budgeted(aiohttp.TCPConnector):
    """Tells a `SocketBudget` which connections are idle. aiohttp limits only the busy ones."""

    budget: SocketBudget

    async def connect(self, *args: Any, **kwargs: Any) -> aiohttp.connector.Connection:
        connection = await super().connect(*args, **kwargs)
        if (protocol := connection.protocol) is not None:
            self.budget.taken(protocol)
            connection.add_callback(partial(self.budget.released, protocol))
        return connection


def _connector(book: AddressBook, proxy: Proxy | None, bind: str | None) -> _Budgeted:
    """A proxy is the user's own choice, so its address is not checked."""
    common: dict[str, Any] = {
        "use_dns_cache": False,
        "limit": 0,
        "keepalive_timeout": _KEEP_ALIVE,
        "local_addr": (bind, 0) if bind else None,
    }
    if proxy is None:
        guard = guarded_sockets(book.networks)
        return _Budgeted(resolver=_Resolver(book.allowed), socket_factory=guard, **common)
    if not proxy.is_socks:
        return _Budgeted(resolver=_Resolver(partial(_proxy_addresses, book)), **common)
    from focuscrawl.fetch.http.socks import SocksConnector  # few crawls need it

    class BudgetedSocks(_Budgeted, SocksConnector):
        pass

    return BudgetedSocks(proxy, **common)


async def _proxy_addresses(book: AddressBook, name: str) -> tuple[Address, ...]:
    """A FetchError would be taken for the site's."""
    try:
        return await book.dns.resolve(name)
    except FetchError as error:
        raise OSError(str(error)) from None


def session(
    book: AddressBook, budget: SocketBudget, proxy: Proxy | None, bind: str | None
) -> aiohttp.ClientSession:
    """Return a session for direct requests, for any HTTP proxy, or for this SOCKS proxy."""
    tracing = aiohttp.TraceConfig()
    tracing.on_request_headers_sent.append(_report_sent)
    connector = _connector(book, proxy, bind)
    connector.budget = budget
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        response_class=LenientResponse,
        middlewares=(_try_once,),
        trace_configs=[tracing],
        max_line_size=LONGEST_HEAD,
        max_field_size=LONGEST_HEAD,
        max_headers=512,
    )


async def _try_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Stop aiohttp from repeating a request on a dropped connection, ignoring the delay."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError("the server closed the connection") from error


async def _report_sent(session: object, context: SimpleNamespace, params: object) -> None:
    if context.trace_request_ctx is not None:
        context.trace_request_ctx["on_sent"]()
