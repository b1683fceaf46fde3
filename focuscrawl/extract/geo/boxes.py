"""Reads and compares bounding boxes in WGS84 degrees."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# Servers pad a world-wide raster by half a cell. Anything far outside is in metres, not degrees.
_PADDING = 5.0


class BoundingBox(NamedTuple):
    """An extent in degrees. If `west` is greater than `east`, it crosses the antimeridian."""

    west: float
    south: float
    east: float
    north: float


def read_box(text: str) -> BoundingBox:
    """Read `W,S,E,N` as a user types it, or raise ValueError."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").strip("[]() ")
    try:
        box = BoundingBox(*map(float, re.split(r"\s*[,;、]\s*|\s+", plain)))
    except (TypeError, ValueError):
        raise ValueError("expected four numbers, W,S,E,N, such as 73,18,135,54") from None
    if not (abs(box.south) <= 90 and abs(box.north) <= 90):
        raise ValueError("expected latitudes from -90 to 90; the order is W,S,E,N")
    if not (abs(box.west) <= 180 and abs(box.east) <= 180):
        raise ValueError("expected longitudes from -180 to 180")
    if box.south > box.north:
        raise ValueError("the south edge is north of the north edge; the order is W,S,E,N")
    return box


def stated_box(edges: Sequence[float] | None) -> BoundingBox | None:
    """Return the box that a server means by W, S, E, N, or None if they cannot be degrees."""
    if not edges or not all(map(math.isfinite, edges)):
        return None
    west, south, east, north = edges
    if max(abs(west), abs(east)) > 360 + _PADDING:
        return None
    if not -90 - _PADDING <= south <= north <= 90 + _PADDING:
        return None
    if east - west >= 360:
        west, east = -180.0, 180.0
    south, north = (min(max(latitude, -90.0), 90.0) for latitude in (south, north))
    return BoundingBox(_wrapped(west), south, _wrapped(east), north)


def overlaps(one: Sequence[float], other: Sequence[float]) -> bool:
    """Whether two boxes share a point. Each is W, S, E, N."""
    a, b = BoundingBox(*one), BoundingBox(*other)
    if a.south > b.north or b.south > a.north:
        return False
    return _spans(a, b.west) or _spans(b, a.west)


def _spans(box: BoundingBox, longitude: float) -> bool:
    width = box.east - box.west + 360 * (box.west > box.east)
    return (longitude - box.west) % 360 <= width


def _wrapped(longitude: float) -> float:
    """Bring a longitude within ±180, since climate data often counts from 0 to 360."""
    return longitude if abs(longitude) <= 180 else round((longitude + 180) % 360 - 180, 9)
