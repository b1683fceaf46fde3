"""The download handler for http and https.

Scrapy's own handlers cannot check an address before they connect, slow their reading, be cut off,
or relax TLS for one host, and they repeat a dropped request without asking the host's clock.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

import aiohttp
from scrapy import Request, exceptions, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from twisted.python.failure import Failure

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.downloader.errors import scrapy_error_class
from focuscrawl.downloader.routes import HttpsUpgrade, blame, note_answer, proxy_of
from focuscrawl.downloader.tls import tls_settings
from focuscrawl.fetch.errors import ErrorKind, FetchError, stopping_error
from focuscrawl.fetch.http import connections
from focuscrawl.fetch.http.client import HttpClient
from focuscrawl.fetch.http.errors import client_error
from focuscrawl.fetch.http.sockets import SocketBudget
from focuscrawl.fetch.http.tls import TlsPolicy
from focuscrawl.fetch.http.unpacking import unpack
from focuscrawl.fetch.politeness import Bandwidth
from focuscrawl.fetch.proxies import Proxy
from focuscrawl.scheduler.fetches import fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState

logger = logging.getLogger(__name__)

CUT_AT = "focuscrawl_cut_at"  # request meta: stop reading here, and keep what has come
ON_SENT = "focuscrawl_on_sent"  # request meta: called when the request has been written
_SITES_OWN = (aiohttp.ClientSSLError, aiohttp.InvalidURL)  # even through a proxy
_LONGEST_ERROR_PAGE = 256 * 1024


class HttpHandler(BaseDownloadHandler):
    """Downloads with aiohttp. Scrapy makes one instance for http and one for https."""

    def __init__(
        self,
        crawler: Crawler,
        state: CrawlState,
        client: HttpClient,
        sockets: SocketBudget,
        bandwidth: Bandwidth,
    ) -> None:
        super().__init__(crawler)
        self._state = state
        self._client = client
        self._sockets = sockets
        self._bandwidth = bandwidth
        self._upgrade = HttpsUpgrade(state, client)
        self._deadlines: set[asyncio.Timeout] = set()
        self._aborted = False
        state.on_abort.append(self._abort)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run, bind = CrawlRun.of(crawler), crawler.settings["DOWNLOAD_BIND_ADDRESS"]
        options = run.state.options
        tls = TlsPolicy(options.insecure, options.old_tls, tls_settings(crawler.settings))
        address = bind if bind is None or isinstance(bind, str) else bind[0]
        client = HttpClient(run.addresses, tls, run.sockets, address)
        return cls(crawler, run.state, client, run.sockets, run.bandwidth)

    async def download_request(self, request: Request) -> Response:
        if redirect := self._upgrade.known(request):
            return redirect
        proxy = proxy_of(request)
        timeout = float(request.meta.get("download_timeout") or self._state.options.timeout)
        request.meta.pop("download_status", None)
        async with self._sockets.place():
            try:
                async with self._deadline(timeout) as deadline:
                    response = await self._download(request, proxy, deadline)
            except (aiohttp.ClientError, TimeoutError) as error:
                async with self._deadline(None):
                    return await self._recover(request, proxy, error, timeout)
            if not self._upgrade.doubts(request, proxy, response.status):
                return response
            async with self._deadline(None):
                return await self._upgrade.attempt(request, proxy) or response

    @asynccontextmanager
    async def _deadline(self, seconds: float | None) -> AsyncIterator[asyncio.Timeout]:
        """Like `asyncio.timeout`, but a stop ends it too."""
        try:
            async with asyncio.timeout(0 if self._aborted else seconds) as deadline:
                self._deadlines.add(deadline)
                try:
                    yield deadline
                finally:
                    self._deadlines.discard(deadline)
        except TimeoutError:
            if self._aborted:
                raise stopping_error() from None
            raise

    async def _recover(
        self, request: Request, proxy: Proxy | None, error: Exception, timeout: float
    ) -> Response:
        """Return a redirect to https, or raise what Scrapy's handlers would, caused by ours."""
        cause = FetchError(ErrorKind.ERROR, Reason(Code.TIMED_OUT, timeout))
        if isinstance(error, aiohttp.ClientError):
            cause = client_error(error)
        if "download_status" not in request.meta:  # no answer had begun
            fault = await self._client.fault_of(proxy, error) if proxy else None
            if not fault and (redirect := await self._upgrade.attempt(request, proxy)):
                return redirect
            if proxy and (fault or not isinstance(error, _SITES_OWN)):
                cause = blame(request, proxy, cause, fault)
        if cause.kind is ErrorKind.POSTPONED:
            raise cause from None
        raise scrapy_error_class(error)(str(cause)) from cause

    async def _download(
        self, request: Request, proxy: Proxy | None, deadline: asyncio.Timeout
    ) -> Response:
        loop = asyncio.get_running_loop()
        started = loop.time()
        headers = [
            (name.decode("latin-1"), value.decode(errors="replace"))
            for name, values in request.headers.items()
            for value in values
            if name != b"Proxy-Authorization"
        ]
        on_sent, body = request.meta.get(ON_SENT), request.body or None
        async with self._client.request(
            request.method, request.url, proxy, headers, on_sent, data=body
        ) as answer:
            request.meta["download_latency"] = loop.time() - started
            if proxy and answer.status == 407 and request.url.startswith("http:"):
                raise aiohttp.ClientHttpProxyError(answer.request_info, (), status=407)
            if proxy:
                note_answer(request, proxy)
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
                if answer.status < 300 and not self._accepts_part(request, body):
                    raise
                flags.append("dataloss")
            content = bytes(body)
            if answer.status < 300 and CUT_AT not in request.meta:
                content = self._unpacked(request, headers, content, flags)
        is_for_head = CUT_AT in request.meta or (b"Location" in headers and not _is_users(request))
        if answer.status >= 300 and is_for_head:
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
        # Whatever its size, a redirect is a redirect and a 503 asks us to slow down.
        limit, length = self._size_limit(request), answer.content_length or 0
        longest = max(limit, _LONGEST_ERROR_PAGE) if _is_users(request) else _LONGEST_ERROR_PAGE
        cut_at = longest if answer.status >= 300 else request.meta.get(CUT_AT)
        while not cut_at or len(body) < cut_at:
            if not cut_at and max(len(body), length) > limit:
                raise exceptions.DownloadCancelledError(Reason(Code.TOO_LARGE))
            if not (chunk := await answer.content.readany()):
                break
            body += chunk
            stop = self._signal(signals.bytes_received, request, data=chunk)
            await self._throttle(answer, len(chunk), deadline)
            if stop is not None:
                return stop
        return None

    def _unpacked(self, request: Request, headers: Headers, body: bytes, flags: list[str]) -> bytes:
        limit = int(min(self._size_limit(request), 2**40))
        found = unpack(body, b",".join(headers.getlist("Content-Encoding")), limit)
        if found is None:
            return body
        if len(found.body) > limit:
            raise exceptions.DownloadCancelledError(Reason(Code.LARGE_DECOMPRESSED))
        if not found.is_whole and not flags:
            if not self._accepts_part(request, found.body):
                raise FetchError(ErrorKind.ERROR, Reason(Code.CUT_PACKED_BODY))
            flags.append("dataloss")
        del headers["Content-Encoding"]
        return found.body

    def _size_limit(self, request: Request) -> float:
        return request.meta.get("download_maxsize", self._state.options.max_size) or math.inf

    def _accepts_part(self, request: Request, part: bytes | bytearray) -> bool:
        """On a page's last try, a part is better than nothing. CUT_AT asks for all up to there."""
        if CUT_AT in request.meta or not 0 < len(part) <= self._size_limit(request):
            return False
        is_strict = self.crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        if not request.meta.get("download_fail_on_dataloss", is_strict):
            return True
        fetch = fetch_of(request)
        if fetch is None or fetch.is_users or fetch.lease.attempts < self._state.options.retries:
            return False
        logger.info("Cut short on every try, so read as far as it came: %s", request.url)
        return True

    async def _throttle(
        self, answer: aiohttp.ClientResponse, size: int, deadline: asyncio.Timeout
    ) -> None:
        rate = self._state.options.bandwidth
        if rate is None:
            return
        pause = self._bandwidth.pause_for(size, rate, asyncio.get_running_loop().time())
        if not self._aborted and not deadline.expired():  # our own slowness is not the host's
            deadline.reschedule((deadline.when() or 0.0) + pause)
        await connections.pause_reading(answer, pause)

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

    def _abort(self) -> None:
        self._aborted = True
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def close(self) -> None:
        await self._client.close()


def _is_users(request: Request) -> bool:
    """A user's callback may read any answer, and must not take a part of one for the whole."""
    return (fetch := fetch_of(request)) is not None and fetch.is_users
