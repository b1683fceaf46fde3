"""Finds the recent warnings in a crawl's log."""

import os
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason

_KEPT = 30
_MOST_READ = 2**20
# Fetch errors are logged at INFO, but the live view shows them with the warnings.
_FETCH_ERRORS = (Code.LOG_FAILED, Code.LOG_ERROR, Code.LOG_SET_ASIDE)
_OPENINGS = "|".join(re.escape(code.english.partition("{")[0]) for code in _FETCH_ERRORS)
_WARNING = re.compile(
    rb"^([-\d]{10} [:\d]{8}),\d+ (?:(WARNING|ERROR|CRITICAL) \S+ |INFO \S+ (?=%b))(.{0,600})"
    % _OPENINGS.encode(),
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class LogEntry:
    """One line of the log."""

    at: str  # the crawling machine's local time
    level: str
    message: str
    message_code: Reason


class LogTail:
    """Follows a log across rotations, reading only what was added since the last call."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._file_id, self._offset = 0, 0
        self._recent: deque[LogEntry] = deque(maxlen=_KEPT)

    def warnings(self) -> list[LogEntry]:
        """Newest first."""
        with self._lock:
            with suppress(OSError):
                self._read_new()
            return list(reversed(self._recent))

    def _read_new(self) -> None:
        with self._path.open("rb") as file:
            facts = os.fstat(file.fileno())
            if facts.st_ino != self._file_id or facts.st_size < self._offset:  # it was rotated
                self._file_id, self._offset = facts.st_ino, 0
            self._offset = file.seek(max(self._offset, facts.st_size - _MOST_READ))
            data = file.read(_MOST_READ)
        whole = data.rfind(b"\n") + 1
        self._offset += whole
        for at, level, message in _WARNING.findall(data, 0, whole):
            text = message.decode(errors="replace").rstrip()
            self._recent.append(
                LogEntry(at.decode(), level.decode().lower() or "info", text, Reason.parse(text))
            )
