"""The download handler for http and https.

Scrapy's own handlers cannot check an address before they connect, slow their reading, be cut off,
or relax TLS for one host, and they repeat a dropped request without asking the host's clock.
"""

import asyncio
import logging
import math
from typing import Any

import aiohttp
from scrapy import Request, exceptions, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from twisted.python.failure import Failure
from yarl import URL

from focuscrawl.net.networks import parse_address
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.net.unpacking import unpack
from focuscrawl.pages.urls import host_of, normalize
from focuscrawl.runtime import connections
from focuscrawl.runtime.client_errors import client_trouble, scrapy_error
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.trips import trip_of

logger = logging.getLogger(__name__)

CUT_AT = "focuscrawl_cut_at"  # request meta: stop reading here, and keep what has come
ON_SENT = "focuscrawl_on_sent"  # request meta: called when the request has been written
CONNECT_TIMEOUT = 10.0
_LONGEST_ERROR_PAGE = 256 * 1024


class HttpHandler(BaseDownloadHandler):
    """One class for both schemes. Scrapy makes an instance for each."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = Crawl.of(crawler)
        self._crawl.on_abort.append(self._abort)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._deadlines: set[asyncio.Timeout] = set()
        self._aborted = False
        self._insecure = set(map(_host_named, self._crawl.options.insecure))
        self._verify = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        connections.allow_many_sockets()

    async def download_request(self, request: Request) -> Response:
        timeout = float(request.meta.get("download_timeout") or self._crawl.options.timeout)
        try:
            async with asyncio.timeout(0 if self._aborted else timeout) as deadline:
                self._deadlines.add(deadline)
                try:
                    return await self._download(request, deadline)
                finally:
                    self._deadlines.discard(deadline)
        except aiohttp.ClientError as error:
            raise scrapy_error(error) from client_trouble(error)
        except TimeoutError:
            if self._aborted:
                raise TroubleError(Kind.POSTPONED, "the crawl is stopping") from None
            raise exceptions.DownloadTimeoutError(f"timed out after {timeout:g} s") from None

    async def _download(self, request: Request, deadline: asyncio.Timeout) -> Response:
        loop = asyncio.get_running_loop()
        started = loop.time()
        url = URL(request.url.partition("#")[0], encoded=True)
        headers = [
            (name.decode("latin-1"), value.decode(errors="replace"))
            for name, values in request.headers.items()
            for value in values
            if name != b"Proxy-Authorization"
        ]
        extra: dict[str, Any] = {}
        if url.scheme == "https":
            verify = self._verify and host_of(request.url) not in self._insecure
            extra["ssl"] = connections.tls_context(verify)
        if proxy := request.meta.get("proxy"):
            extra["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
            if secret := request.headers.get("Proxy-Authorization"):
                credentials = [("Proxy-Authorization", secret.decode("latin-1"))]
                if url.scheme == "https":  # for the tunnel only: the site must not see it
                    extra["proxy_headers"] = dict(credentials)
                else:
                    headers += credentials
        if on_sent := request.meta.get(ON_SENT):
            extra["trace_request_ctx"] = {"on_sent": on_sent}
        async with self._session(bool(proxy)).request(
            request.method,
            url,
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
            **extra,
        ) as answer:
            request.meta["download_latency"] = loop.time() - started
            if proxy and answer.status == 407:  # the site has not been asked
                raise TroubleError(Kind.UNREACHABLE, "the proxy answered HTTP 407")
            return await self._read(request, answer, deadline)

    async def _read(
        self, request: Request, answer: aiohttp.ClientResponse, deadline: asyncio.Timeout
    ) -> Response:
        headers = Headers()
        for name, value in answer.raw_headers:
            headers.appendlist(name, value)
        request.meta["download_status"] = answer.status
        length = answer.content_length
        stop = self._signal(signals.headers_received, request, headers=headers, body_length=length)
        content, flags = b"", []
        if stop is None:
            body = bytearray()
            try:
                stop = await self._read_body(request, answer, deadline, body)
            except aiohttp.ClientPayloadError:
                body += connections.unread(answer)
                if answer.status < 300 and not self._settle_for(request, body):
                    raise
                flags.append("dataloss")
            content = bytes(body)
            if answer.status < 300 and CUT_AT not in request.meta:
                content = self._unpacked(request, headers, content, flags)
        if answer.status >= 300 and (b"Location" in headers or CUT_AT in request.meta):
            # Only the head matters, and a body that cannot be unpacked would lose it.
            content = b""
            headers.pop(b"Content-Encoding", None)
        version = answer.version or aiohttp.HttpVersion11
        response = responsetypes.from_args(headers=headers, url=request.url, body=content)(
            url=request.url,
            status=answer.status,
            headers=headers,
            body=content,
            flags=[*flags, "download_stopped"] if stop else flags,
            ip_address=None if request.meta.get("proxy") else getattr(answer, "address", None),
            protocol=f"HTTP/{version.major}.{version.minor}",
        )
        if stop is not None and stop.fail:
            stop.response = response
            raise stop
        return response

    async def _read_body(
        self,
        request: Request,
        answer: aiohttp.ClientResponse,
        deadline: asyncio.Timeout,
        body: bytearray,
    ) -> exceptions.StopDownload | None:
        # Whatever its size, a redirect is a redirect and a 503 asks for room.
        cut_at = _LONGEST_ERROR_PAGE if answer.status >= 300 else request.meta.get(CUT_AT)
        limit, length = self._size_limit(request), answer.content_length or 0
        while not cut_at or len(body) < cut_at:
            if not cut_at and max(len(body), length) > limit:
                raise exceptions.DownloadCancelledError("larger than --max-size")
            if not (chunk := await answer.content.readany()):
                break
            body += chunk
            stop = self._signal(signals.bytes_received, request, data=chunk)
            await self._throttle(len(chunk), deadline)
            if stop is not None:
                return stop
        return None

    def _unpacked(self, request: Request, headers: Headers, body: bytes, flags: list[str]) -> bytes:
        limit = int(min(self._size_limit(request), 2**40))
        found = unpack(body, b",".join(headers.getlist("Content-Encoding")), limit)
        if found is None:
            return body
        if len(found.body) > limit:
            raise exceptions.DownloadCancelledError("larger than --max-size after decompression")
        if not found.is_whole and not flags:
            if not self._settle_for(request, found.body):
                raise TroubleError(Kind.ERROR, "the compressed body was cut short")
            flags.append("dataloss")
        del headers["Content-Encoding"]
        return found.body

    def _size_limit(self, request: Request) -> float:
        return request.meta.get("download_maxsize", self._crawl.options.max_size) or math.inf

    def _settle_for(self, request: Request, part: bytes | bytearray) -> bool:
        """On a page's last try, a part is better than nothing. Part of a robots.txt is not."""
        trip = trip_of(request)
        if trip is None or trip.lease.is_robots or not 0 < len(part) <= self._size_limit(request):
            return False
        if trip.lease.attempts < self._crawl.options.retries:
            return False
        logger.info("Cut short on every try, so read as far as it came: %s", request.url)
        return True

    async def _throttle(self, size: int, deadline: asyncio.Timeout) -> None:
        rate = self._crawl.options.bandwidth
        if rate is None:
            return
        pause = self._crawl.bandwidth.pause_for(size, rate, asyncio.get_running_loop().time())
        if not self._aborted and not deadline.expired():  # our own slowness is not the host's
            deadline.reschedule((deadline.when() or 0.0) + pause)
        await asyncio.sleep(pause)

    def _signal(
        self, signal: object, request: Request, **more: Any
    ) -> exceptions.StopDownload | None:
        crawler = self.crawler
        results = crawler.signals.send_catch_log(
            signal, request=request, spider=crawler.spider, **more
        )
        for _, result in results:
            if isinstance(result, Failure) and isinstance(result.value, exceptions.StopDownload):
                return result.value
        return None

    def _session(self, proxied: bool) -> aiohttp.ClientSession:
        if proxied not in self._sessions:
            bind = self.crawler.settings["DOWNLOAD_BIND_ADDRESS"]
            make = connections.proxy_session if proxied else connections.direct_session
            address = bind if bind is None or isinstance(bind, str) else bind[0]
            self._sessions[proxied] = make(self._crawl.addresses, address)
        return self._sessions[proxied]

    def _abort(self) -> None:
        self._aborted = True
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _host_named(text: str) -> str | None:
    """Return the host in a name, an address, either with a port, or a URL."""
    if address := parse_address(text):
        return str(address)
    url = normalize(text if "://" in text else f"https://{text}")
    return url and host_of(url)
