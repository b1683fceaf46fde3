"""Detects a page that polls. It would never time out, since time in requests is not counted."""

import re
import time

_SAME_ANSWERS = 3
# What a poll adds to get past caches. Any other parameter may select content.
_CACHE_BUSTER = re.compile(
    r"(?:_\w{0,5}|t|ts|time(?:stamp)?|r|rnd|rand(?:om)?|callback|nocache)=.*"
    r"|(?:\w+=)?(?:0\.\d+|1\d{12})",
    re.IGNORECASE,
)


class PollDetector:
    """Spots repeated requests within one step: the load, a wait, or one click or scroll."""

    def __init__(self, seconds: float, expects_change: bool = False) -> None:
        self._seconds = seconds
        self._expects_change = expects_change
        self._began: dict[str, float] = {}  # by path
        # By fingerprint: the hash of its last answer, and how often that came in a row.
        self._runs: dict[int, tuple[int, int]] = {}

    def note(self, url: str, body: bytes | None, answer: bytes) -> None:
        self._began.setdefault(url.partition("?")[0], time.monotonic())
        key = _fingerprint(url, body)
        last, count = self._runs.get(key, (0, 0))
        self._runs[key] = hash(answer), count + 1 if last == hash(answer) else 1

    def is_idle(self, url: str, body: bytes | None) -> bool:
        _, count = self._runs.get(_fingerprint(url, body), (0, 0))
        return count >= _SAME_ANSWERS and not self._expects_change

    def is_endless(self, url: str) -> bool:
        began = self._began.get(url.partition("?")[0])
        return began is not None and time.monotonic() - began > self._seconds


def _fingerprint(url: str, body: bytes | None) -> int:
    path, _, query = url.partition("?")
    return hash((path, body, *(it for it in query.split("&") if not _CACHE_BUSTER.fullmatch(it))))
