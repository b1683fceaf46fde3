"""Files that the API hands out."""

import subprocess
from collections.abc import AsyncIterator
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from focuscrawl.console.launching import PYTHON, last_words
from focuscrawl.errors import CrawlError

BYTES = "application/octet-stream"

_CHUNK = 2**18


def attachment(content: bytes, name: str) -> Response:
    return Response(content, headers=_named(name), media_type=BYTES)


def _named(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


class Export(StreamingResponse):
    """What `focuscrawl export` writes. As a process, it leaves the console free meanwhile."""

    def __init__(self, arguments: list[str], name: str) -> None:
        self._process = subprocess.Popen(
            [*PYTHON, "focuscrawl", "export", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        # An export that cannot begin is still in time for an error status.
        super().__init__(self._chunks(self._read()), headers=_named(name), media_type=BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # the client may have left
            self._process.kill()
            self._process.communicate()

    async def _chunks(self, chunk: bytes) -> AsyncIterator[bytes]:
        while chunk:
            yield chunk
            chunk = await run_in_threadpool(self._read)

    def _read(self) -> bytes:
        """A failure breaks the connection off, so that half a file does not pass for a whole."""
        assert self._process.stdout is not None
        chunk: bytes = self._process.stdout.read(_CHUNK)
        if len(chunk) < _CHUNK and self._process.wait():
            raise CrawlError(last_words(self._process.communicate()[1]) or "the export failed")
        return chunk
