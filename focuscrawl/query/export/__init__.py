"""Writes pages and records out: the formats, encryption and destinations."""

from importlib.util import find_spec

from focuscrawl.errors import CrawlError, how_to_install


def require(module: str, extra: str, purpose: str) -> None:
    """Raise, with the command that installs it, if an optional module is missing."""
    if find_spec(module) is None:
        raise CrawlError(f"{purpose} needs {module}: {how_to_install(extra)}")
