"""Notices a page that polls. It would never rest, since its clock stands still for each request."""

import time
from dataclasses import dataclass

_SAME_ANSWERS = 3


@dataclass(slots=True)
class _Run:
    began: float
    answer: int
    length: int = 1


class Polls:
    """The answers of one step: the load, a wait, or one click or scroll."""

    def __init__(self, seconds: float, expects_news: bool = False) -> None:
        self._seconds = seconds
        self._expects_news = expects_news
        self._runs: dict[tuple[str, str], _Run] = {}

    def note(self, method: str, url: str, body: bytes) -> None:
        run = self._runs.setdefault(_key(method, url), _Run(time.monotonic(), hash(body), 0))
        run.length = run.length + 1 if run.answer == hash(body) else 1
        run.answer = hash(body)

    def is_idle(self, method: str, url: str) -> bool:
        run = self._runs.get(_key(method, url))
        return run is not None and run.length >= _SAME_ANSWERS and not self._expects_news

    def is_endless(self, method: str, url: str) -> bool:
        run = self._runs.get(_key(method, url))
        return run is not None and time.monotonic() - run.began > self._seconds


def _key(method: str, url: str) -> tuple[str, str]:
    return method, url.partition("?")[0]  # a poll's query holds the time, or a counter
