"""The two kinds of receiver. Each takes a batch of JSON, or raises with no word of its secret."""

import asyncio
import io
import subprocess
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Protocol
from urllib.parse import urlsplit

import aiohttp

from focuscrawl import __version__
from focuscrawl.config.receivers import command_words
from focuscrawl.errors import CrawlError

_TIMEOUT = 60.0  # seconds
_SHOWN = 300  # bytes of what a failed command has said


class Receiver(Protocol):
    """Somebody who is to hear of changes."""

    name: str  # for people; it is saved and logged
    identity: str  # a digest of all that the user gave

    def send(self, batch: bytes) -> None:
        """Return only if the receiver has taken the batch."""


class Webhook:
    """Posts each batch to a URL. Any status of 2xx is the receipt."""

    def __init__(self, url: str) -> None:
        self._url = url
        self.name = f"the webhook on {urlsplit(url).hostname}"
        self.identity = _digest(f"webhook {url}")

    def send(self, batch: bytes) -> None:
        status = asyncio.run(self._post(batch))
        if not 200 <= status < 300:
            raise CrawlError(f"HTTP {status}")

    async def _post(self, batch: bytes) -> int:
        headers = {"Content-Type": "application/json", "User-Agent": f"focuscrawl/{__version__}"}
        timeout = aiohttp.ClientTimeout(total=_TIMEOUT)
        try:
            async with (
                aiohttp.ClientSession(headers=headers, timeout=timeout, trust_env=True) as session,
                # A redirect would be followed with a GET, whose success would pass for a receipt.
                session.post(self._url, data=io.BytesIO(batch), allow_redirects=False) as response,
            ):
                return response.status
        except (aiohttp.ClientError, OSError, ValueError) as error:  # its text may have the URL
            raise CrawlError(f"no answer ({type(error).__name__})") from None


class Program:
    """Runs a command for each batch, which is its standard input. Exiting with 0 is the receipt."""

    def __init__(self, command: str) -> None:
        self._words = command_words(command)
        self.name = f"the command {Path(self._words[0]).name}"
        self.identity = _digest(f"command {command}")

    def send(self, batch: bytes) -> None:
        # Files, since a pipe would stay open for as long as any child of the command lives, and
        # would give it half a batch if this process were killed.
        with TemporaryFile() as given, TemporaryFile() as said:
            given.write(batch)
            given.seek(0)
            try:
                status = subprocess.call(
                    self._words,
                    stdin=given,
                    stdout=subprocess.DEVNULL,
                    stderr=said,
                    timeout=_TIMEOUT,
                )
            except subprocess.TimeoutExpired:
                raise CrawlError(f"it took over {_TIMEOUT:g} s") from None
            except OSError as error:
                raise CrawlError(f"cannot run it: {error.strerror}") from None
            if status:
                said.seek(max(said.seek(0, 2) - _SHOWN, 0))
                words = said.read().decode(errors="replace").strip()
                raise CrawlError(f"exit status {status}" + f": {words!r}" * bool(words))


def receivers_in(given: Mapping[str, Any]) -> list[Receiver]:
    """`given` has to be what the user has typed for this run, and never a folder's options."""
    kinds: dict[str, Callable[[str], Receiver]] = {"webhook": Webhook, "notify_command": Program}
    return [kind(given[name]) for name, kind in kinds.items() if given.get(name)]


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
