"""Keeps the connections of a process, busy and idle, within the sockets that it may hold."""

import asyncio
import sys
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp.client_proto import ResponseHandler

_MOST_FILES = 65_536
_SELECT_LIMIT = 512  # of the selector loop on Windows, which Scrapy needs there
_OTHER_FILES = 96  # the folder's, the analysers' pipes, DNS and Redis
_FEWEST = 4


def raise_file_limit() -> int:
    """Return how many files may be open, after lifting the soft limit, which is often 1,024."""
    if sys.platform == "win32":
        return _SELECT_LIMIT
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        return wanted
    return soft


class SocketBudget:
    """Makes room for each download by closing the connections that have been idle longest."""

    def __init__(self, files: int) -> None:
        self._size = max(files - max(_OTHER_FILES, files // 8), _FEWEST)
        self._places = asyncio.Semaphore(self._size)
        self._busy = 0
        self._idle: OrderedDict[ResponseHandler, None] = OrderedDict()

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """Hold a socket for one download. With none idle or free, wait for one."""
        async with self._places:
            self._busy += 1
            try:
                while self._idle and self._busy + len(self._idle) > self._size:
                    # To close TLS in good order would hold the socket until the server answers.
                    self._idle.popitem(last=False)[0].abort()
                    await asyncio.sleep(0)  # the loop closes the socket in its next turn
                yield
            finally:
                self._busy -= 1

    def taken(self, connection: ResponseHandler) -> None:
        self._idle.pop(connection, None)

    def released(self, connection: ResponseHandler) -> None:
        while self._idle and not next(iter(self._idle)).is_connected():  # it has expired
            self._idle.popitem(last=False)
        if not connection.should_close:
            self._idle[connection] = None
