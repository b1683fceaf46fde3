"""Webs on loopback for the benchmarks: a folder of pages, or a generated web of any size.

Run it to serve a generated web by hand. It is served by a process of its own, whose CPU is no
crawler's.
"""

import argparse
import asyncio
import math
import multiprocessing
import random
import resource
import socket
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

KEYWORDS = ("comet", "orbit", "telescope", "galaxy", "nebula")


class Answer(NamedTuple):
    status: int
    body: bytes = b""
    wait: float = 0.0


@dataclass(frozen=True)
class Saved:
    """The HTML files of a folder, or of a `.tar.xz`, on one host."""

    source: Path
    addresses = ("127.0.0.1",)

    @cached_property
    def pages(self) -> dict[str, bytes]:
        if self.source.is_dir():
            files = self.source.rglob("*.html")
            return {f"/{it.relative_to(self.source)}": it.read_bytes() for it in files}
        with tarfile.open(self.source) as tar:
            return {f"/{it.name}": tar.extractfile(it).read() for it in tar if ".html" in it.name}

    def answer(self, address: str, port: int, path: str) -> Answer:
        body = self.pages.get(unquote(path.partition("?")[0]))
        return Answer(404) if body is None else Answer(200, body)


@dataclass(frozen=True)
class Generated:
    """Each page is made from its host and number, so the web takes no memory."""

    hosts: int = 250
    pages: int = 100_000  # on each host
    latency: float = 0.0
    errors: float = 0.0  # the share of answers that are a 500, and of pages that are missing
    slow: float = 0.0  # the share of hosts that take `slow_latency` more
    slow_latency: float = 3.0
    dead: float = 0.0  # the share of hosts that hang up on every request

    @cached_property
    def addresses(self) -> list[str]:
        return [f"127.{1 + n // 62_500}.{n // 250 % 250}.{n % 250 + 1}" for n in range(self.hosts)]

    @cached_property
    def _words(self) -> list[str]:
        """A long text with the word frequencies of a language, to cut sentences from."""
        chance = random.Random(0)
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
        words = ["the", "of", "and", "to", "in", "is", "that", "with"]
        words += ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(50_000)]
        weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        return chance.choices(words, cum_weights=weights, k=1_000_000)

    def answer(self, address: str, port: int, path: str) -> Answer | None:
        fate = random.Random(address).random()
        wait = self.latency + self.slow_latency * (fate > 1 - self.slow)
        number = path.removeprefix("/p/")
        if fate < self.dead:
            return None
        if random.random() < self.errors:
            return Answer(500, wait=wait)
        chance = random.Random(address + path)
        if not number.isdecimal() or (chance.random() < self.errors and number != "0"):
            return Answer(404, wait=wait)
        return Answer(200, self._page(chance, int(number), port).encode(), wait)

    def _page(self, chance: random.Random, number: int, port: int) -> str:
        def phrase(length: int, of_page: int) -> str:
            start = chance.randrange(len(self._words) - length)
            words = self._words[start : start + length]
            if of_page % 3 == 1:  # a third of the pages are on topic
                words[chance.randrange(length)] = chance.choice(KEYWORDS)
            return " ".join(words)

        def link(origin: str = "") -> str:
            target = chance.randrange(self.pages)
            return f'<a href="{origin}/p/{target}">{phrase(3, target)}</a>'

        origins = [""] * 8 + [f"http://{it}:{port}" for it in chance.choices(self.addresses, k=2)]
        text = "".join(
            f"<p>{phrase(20, number)}. {phrase(15, 0)} {link(origin)} {phrase(15, 0)}.</p>"
            for origin in origins
        )
        menu = "".join(f'<li><a href="/p/{n}">{self._words[n]}</a></li>' for n in range(15))
        title = phrase(5, number)
        return (
            f"<!doctype html><html><head><title>{title}</title></head><body>"
            f"<nav><ul>{menu}</ul></nav><article><h1>{title}</h1>{text}</article></body></html>"
        )


class Served:
    """A running web. It also plays a proxy that refuses, to catch a crawler that tries to leave."""

    def __init__(self, web: Saved | Generated, port: int) -> None:
        self.web, self.port = web, port
        self._counts = multiprocessing.RawArray("q", 3)
        self._least_gap = multiprocessing.RawValue("d", math.inf)
        self._answered_at: dict[str, float] = {}

    @property
    def pages(self) -> int:
        """How many pages it has sent."""
        return self._counts[0]

    @property
    def escapes(self) -> int:
        return self._counts[1]

    @property
    def bytes_sent(self) -> int:
        return self._counts[2]

    @property
    def least_gap(self) -> float:
        """The shortest time from a host's answer to its next request."""
        return self._least_gap.value

    def url(self, path: str, host: int = 0) -> str:
        return f"http://{self.web.addresses[host]}:{self.port}{path}"

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = writer.get_extra_info("sockname")[0]
        with suppress(OSError, EOFError, ValueError):
            while True:
                _, path, _ = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split(" ", 2)
                path = path.removeprefix(f"http://{address}:{self.port}")
                self._counts[1] += not path.startswith("/")
                gap = time.monotonic() - self._answered_at.get(address, -math.inf)
                self._least_gap.value = min(self._least_gap.value, gap)
                answer = self.web.answer(address, self.port, path)
                if answer is None:
                    break
                if answer.wait:
                    await asyncio.sleep(answer.wait)
                self._answered_at[address] = time.monotonic()
                head = f"HTTP/1.1 {answer.status} -\r\nContent-Length: {len(answer.body)}\r\n"
                writer.write(
                    f"{head}Content-Type: text/html; charset=utf-8\r\n\r\n".encode() + answer.body
                )
                self._counts[0] += answer.status == 200
                self._counts[2] += len(answer.body)
        writer.close()

    async def _serve(self, ready: "multiprocessing.synchronize.Event") -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.web.answer(self.web.addresses[0], self.port, "/p/0")
        server = await asyncio.start_server(self._talk, self.web.addresses, self.port, backlog=1024)
        ready.set()
        await server.serve_forever()


@contextmanager
def serving(web: Saved | Generated) -> Iterator[Served]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        served = Served(web, probe.getsockname()[1])
    fork = multiprocessing.get_context("fork")
    ready = fork.Event()
    process = fork.Process(target=lambda: asyncio.run(served._serve(ready)), daemon=True)
    process.start()
    try:
        if not ready.wait(120):
            raise SystemExit("the web did not start")
        yield served
    finally:
        process.kill()
        process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for field in fields(Generated):
        flag = f"--{field.name.replace('_', '-')}"
        parser.add_argument(flag, type=type(field.default), default=field.default)
    parser.add_argument("--seconds", type=float, default=600)
    arguments = vars(parser.parse_args())
    seconds = arguments.pop("seconds")
    with serving(Generated(**arguments)) as served:
        print(
            f"--seeds {served.url('/p/0')} --keywords {','.join(KEYWORDS)} --networks 127.0.0.0/8"
        )
        time.sleep(seconds)


if __name__ == "__main__":
    main()
