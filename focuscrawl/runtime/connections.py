"""The HTTP client's connections: pooled, verified, and only to allowed addresses."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError

from focuscrawl.net.addresses import AddressBook
from focuscrawl.net.framing import LONGEST_HEAD, Framer
from focuscrawl.net.networks import Address, Networks, parse_address
from focuscrawl.net.trouble import Kind, TroubleError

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


class _LenientProtocol(ResponseHandler):
    """Shows the parser each answer as the Framer has mended it."""

    _framer: Framer | None = None

    def set_response_params(self, **params: Any) -> None:
        self._framer = Framer()
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        if data and self._framer is not None:  # no data is aiohttp's own call to resume parsing
            data = self._framer.feed(data)
            if self._framer.overran:
                self.force_close()
        super().data_received(data)
        # After a bad chunk aiohttp drops the connection, but leaves the reader waiting.
        body = self._payload
        if isinstance(self.exception(), HttpProcessingError) and body and not body.is_eof():
            body.set_exception(aiohttp.ClientPayloadError())


class Answer(aiohttp.ClientResponse):
    """Notes its peer, which cannot be asked once the connection is back in the pool."""

    address: Address | None = None

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            self.address = parse_address(peer[0])
        return await super().start(connection)


def unread(answer: aiohttp.ClientResponse) -> bytes:
    """Return what came before the body broke off. Every public read raises the error first."""
    return b"".join(answer.content._buffer)


def direct_session(book: AddressBook, bind: str | None) -> aiohttp.ClientSession:
    return _session(_Resolver(book.allowed), guarded_sockets(book.networks), bind)


def proxy_session(book: AddressBook, bind: str | None) -> aiohttp.ClientSession:
    """A proxy is the user's own choice, so its address is not checked."""
    return _session(_Resolver(book.dns.resolve), None, bind)


def guarded_sockets(networks: Networks) -> aiohttp.SocketFactoryType:
    """The last word on `--networks`: no socket is made for an address outside them."""

    def make(info: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, target = info
        address = parse_address(str(target[0]))
        if address is None or not networks.allows(address):
            raise TroubleError(Kind.BARRED, networks.refusal(target[0]))
        return socket.socket(family, kind, protocol)

    return make


def _session(
    resolver: _Resolver, sockets: aiohttp.SocketFactoryType | None, bind: str | None
) -> aiohttp.ClientSession:
    tracing = aiohttp.TraceConfig()
    tracing.on_request_headers_sent.append(_report_sent)
    connector = aiohttp.TCPConnector(
        resolver=resolver,
        use_dns_cache=False,
        socket_factory=sockets,
        limit=0,
        keepalive_timeout=_KEEP_ALIVE,
        local_addr=(bind, 0) if bind else None,
    )
    # aiohttp has no public way to choose the protocol.
    protocol: Any = partial(_LenientProtocol, loop=asyncio.get_running_loop())
    connector._factory = protocol
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        response_class=Answer,
        middlewares=(_try_once,),
        trace_configs=[tracing],
        max_line_size=LONGEST_HEAD,
        max_field_size=LONGEST_HEAD,
        max_headers=512,
    )


async def _try_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a request at once when its connection drops, past the host's clock."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError("the server closed the connection") from error


async def _report_sent(session: object, context: SimpleNamespace, params: object) -> None:
    if context.trace_request_ctx is not None:
        context.trace_request_ctx["on_sent"]()


@cache
def tls_context(verify: bool) -> ssl.SSLContext:
    """Verify against the system's certificates; SSL_CERT_FILE and SSL_CERT_DIR name others."""
    if verify:
        return ssl.create_default_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def allow_many_sockets() -> None:
    """A wide crawl keeps more idle connections than the usual soft limit of 1,024 files."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
