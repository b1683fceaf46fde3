"""A DNS cache with expiry, remembered failures, and one look-up for concurrent askers."""

import asyncio
import socket
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress

from focuscrawl.net.networks import Address, parse_address
from focuscrawl.net.trouble import Kind, TroubleError

LIFETIME = 300.0  # the system's resolver does not pass on a record's own
NO_SUCH_NAME_LIFETIME = 60.0
NO_ANSWER_LIFETIME = 5.0
TIMEOUT = 15.0

_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}

Answer = tuple[Address, ...] | TroubleError


def system_lookup(name: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]


class DnsCache:
    def __init__(
        self,
        capacity: int = 10_000,
        lookup: Callable[[str], list[str]] = system_lookup,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._capacity = capacity
        self._lookup = lookup
        self._clock = clock
        self._answers: OrderedDict[str, tuple[float, Answer]] = OrderedDict()
        self._pending: dict[str, asyncio.Future[Answer]] = {}

    async def resolve(self, name: str) -> tuple[Address, ...]:
        """Return the IPv4 and IPv6 addresses of `name` in the system's order of preference."""
        if literal := parse_address(name):
            return (literal,)
        expires, answer = self._answers.get(name, (0.0, ()))
        if expires > self._clock():
            self._answers.move_to_end(name)
        else:
            answer = await asyncio.shield(self._pending.get(name) or self._start(name))
        if isinstance(answer, TroubleError):
            raise TroubleError(answer.kind, answer.reason)
        return answer

    def abort(self) -> None:
        """Let go of everyone who is waiting."""
        for name in list(self._pending):
            self._finish(name, TroubleError(Kind.POSTPONED, "the crawl is stopping"), 0.0)

    def _start(self, name: str) -> asyncio.Future[Answer]:
        loop = asyncio.get_running_loop()
        future = self._pending[name] = loop.create_future()
        late = TroubleError(Kind.UNREACHABLE, "DNS: no answer in time")
        timer = loop.call_later(TIMEOUT, self._finish, name, late, NO_ANSWER_LIFETIME)
        future.add_done_callback(lambda _: timer.cancel())

        def work() -> None:
            result = self._ask(name)
            with suppress(RuntimeError):  # the loop has closed meanwhile
                loop.call_soon_threadsafe(self._finish, name, *result)

        # A pool's threads are joined at exit, so a stuck look-up would hold up Ctrl-C.
        threading.Thread(target=work, name="dns", daemon=True).start()
        return future

    def _ask(self, name: str) -> tuple[Answer, float]:
        try:
            addresses = tuple(dict.fromkeys(filter(None, map(parse_address, self._lookup(name)))))
        except UnicodeError:
            addresses = ()
        except OSError as error:
            if error.errno not in _NO_SUCH_NAME:
                reason = f"DNS: {error.strerror or error}"
                return TroubleError(Kind.UNREACHABLE, reason), NO_ANSWER_LIFETIME
            addresses = ()
        if not addresses:
            return TroubleError(Kind.BARRED, "DNS: no such host"), NO_SUCH_NAME_LIFETIME
        return addresses, LIFETIME

    def _finish(self, name: str, answer: Answer, lifetime: float) -> None:
        self._answers[name] = self._clock() + lifetime, answer
        self._answers.move_to_end(name)
        if len(self._answers) > self._capacity:
            self._answers.popitem(last=False)
        if future := self._pending.pop(name, None):
            future.set_result(answer)
