"""Lengths of time as people write them: 90, 15m, 6h, 2 days."""

import re

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(\w*)")
_UNITS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds", "秒"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes", "分钟"), 60),
    **dict.fromkeys(("h", "hour", "hours", "小时"), 3600),
    **dict.fromkeys(("d", "day", "days", "天"), 86_400),
    **dict.fromkeys(("w", "week", "weeks", "周"), 604_800),
}


def duration(text: str) -> float:
    """Return the seconds."""
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or found[2] not in _UNITS or not float(found[1]):
        raise ValueError("expected a time above 0, such as 90s, 15m, 6h or 2d")
    return float(found[1]) * _UNITS[found[2]]
