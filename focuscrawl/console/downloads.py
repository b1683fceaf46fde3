"""Responses that a browser saves as files."""

import subprocess
from itertools import chain
from urllib.parse import quote

from fastapi.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from focuscrawl.console.launcher import PYTHON, last_error_line
from focuscrawl.errors import CrawlError

_CHUNK = 2**18


class BinaryResponse(Response):
    """A file of any format."""

    media_type = "application/octet-stream"


def attachment_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


class ExportResponse(StreamingResponse):
    """Streams `focuscrawl export`, run as a subprocess so that it does not hold the GIL here."""

    media_type = BinaryResponse.media_type

    def __init__(self, arguments: list[str], name: str) -> None:
        self._process = subprocess.Popen(
            [*PYTHON, "focuscrawl", "export", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        # The first chunk is read now, while a failure can still become an error status.
        chunks = chain([self._read()], iter(self._read, b""))
        super().__init__(chunks, headers=attachment_headers(name))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # the client may have left
            self._process.kill()
            self._process.communicate()

    def _read(self) -> bytes:
        """Raise if the export fails, which aborts the download instead of truncating the file."""
        assert self._process.stdout is not None
        chunk: bytes = self._process.stdout.read(_CHUNK)
        if len(chunk) < _CHUNK and self._process.wait():
            raise CrawlError(last_error_line(self._process.communicate()[1]) or "the export failed")
        return chunk
