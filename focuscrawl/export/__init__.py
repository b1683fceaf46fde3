"""What an export needs beyond the text formats: Parquet, encryption, and where it goes."""

from importlib.util import find_spec

from focuscrawl.errors import CrawlError


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise CrawlError(f"{purpose} needs {module}: pip install 'focuscrawl[{extra}]'")
