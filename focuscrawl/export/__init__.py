"""What an export needs beyond the text formats: Parquet, encryption, and where it goes."""

from importlib.util import find_spec

from focuscrawl.errors import CrawlError, how_to_install


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise CrawlError(f"{purpose} needs {module}: {how_to_install(extra)}")
