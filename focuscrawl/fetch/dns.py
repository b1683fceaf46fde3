"""A DNS cache with expiry, remembered failures, and one look-up for concurrent callers."""

import asyncio
import socket
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.errors import ErrorKind, FetchError, stopping_error
from focuscrawl.fetch.networks import Address, parse_address

LIFETIME = 300.0  # the system's resolver does not pass on a record's own
NO_SUCH_NAME_LIFETIME = 60.0
NO_ANSWER_LIFETIME = 5.0
TIMEOUT = 15.0
CAPACITY = 10_000  # names

_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}

_Lookup = tuple[Address, ...] | FetchError


def system_lookup(name: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]


class DnsCache:
    """Resolves names off the event loop, and keeps the most recently used answers."""

    def __init__(
        self,
        lookup: Callable[[str], list[str]] = system_lookup,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._lookup = lookup
        self._clock = clock
        self._answers: OrderedDict[str, tuple[float, _Lookup]] = OrderedDict()
        self._pending: dict[str, asyncio.Future[_Lookup]] = {}

    async def resolve(self, name: str) -> tuple[Address, ...]:
        """Return the IPv4 and IPv6 addresses of `name` in the system's order of preference."""
        if literal := parse_address(name):
            return (literal,)
        expires, answer = self._answers.get(name, (0.0, ()))
        if expires > self._clock():
            self._answers.move_to_end(name)
        else:
            answer = await asyncio.shield(self._pending.get(name) or self._start(name))
        if isinstance(answer, FetchError):
            raise FetchError(answer.kind, answer.reason)
        return answer

    def abort(self) -> None:
        """Fail the pending look-ups, so that a stop need not wait for them."""
        for name in list(self._pending):
            self._finish(name, stopping_error(), 0.0)

    def _start(self, name: str) -> asyncio.Future[_Lookup]:
        loop = asyncio.get_running_loop()
        future = self._pending[name] = loop.create_future()
        late = FetchError(ErrorKind.UNREACHABLE, Reason(Code.DNS_TIMEOUT))
        timer = loop.call_later(TIMEOUT, self._finish, name, late, NO_ANSWER_LIFETIME)
        future.add_done_callback(lambda _: timer.cancel())

        def work() -> None:
            result = self._ask(name)
            with suppress(RuntimeError):  # the loop has closed meanwhile
                loop.call_soon_threadsafe(self._finish, name, *result)

        # A pool's threads are joined at exit, so a stuck look-up would hold up Ctrl-C.
        threading.Thread(target=work, name="dns", daemon=True).start()
        return future

    def _ask(self, name: str) -> tuple[_Lookup, float]:
        try:
            addresses = tuple(dict.fromkeys(filter(None, map(parse_address, self._lookup(name)))))
        except UnicodeError:
            addresses = ()
        except OSError as error:
            if error.errno not in _NO_SUCH_NAME:
                reason = Reason(Code.DNS, error.strerror or str(error))
                return FetchError(ErrorKind.UNREACHABLE, reason), NO_ANSWER_LIFETIME
            addresses = ()
        if not addresses:
            return FetchError(ErrorKind.BARRED, Reason(Code.NO_SUCH_HOST)), NO_SUCH_NAME_LIFETIME
        return addresses, LIFETIME

    def _finish(self, name: str, answer: _Lookup, lifetime: float) -> None:
        self._answers[name] = self._clock() + lifetime, answer
        self._answers.move_to_end(name)
        if len(self._answers) > CAPACITY:
            self._answers.popitem(last=False)
        if future := self._pending.pop(name, None):
            future.set_result(answer)
