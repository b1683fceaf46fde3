"""The recent warnings in a crawl's log. Each look reads only what was written since the last."""

import os
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_KEPT = 30
_MOST_READ = 2**20
# A URL that fails is routine to the log, but is what someone who watches wants to see.
_WARNING = re.compile(
    rb"^([-\d]{10} [:\d]{8}),\d+ (?:(WARNING|ERROR|CRITICAL) \S+ "
    rb"|INFO \S+ (?=Set aside |Trouble with |Failed ))(.{0,600})",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Notice:
    at: str  # the crawling machine's local time
    level: str
    message: str


class LogTail:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.Lock()
        self._file_id, self._offset = 0, 0
        self._recent: deque[Notice] = deque(maxlen=_KEPT)

    def warnings(self) -> list[Notice]:
        """Newest first."""
        with self._turn:
            with suppress(OSError):
                self._read_on()
            return list(reversed(self._recent))

    def _read_on(self) -> None:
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
            self._recent.append(Notice(at.decode(), level.decode().lower() or "info", text))
