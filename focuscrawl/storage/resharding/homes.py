"""Finds the shard of whatever address a table has."""

from focuscrawl.core.shards import shard_of
from focuscrawl.storage.view import CrawlView


def home_of(crawl: CrawlView, address: str) -> int:
    """Return the shard of a URL, an origin or a host."""
    if "://" not in address:
        is_bare_ipv6 = ":" in address and not address.startswith("[")
        address = f"http://[{address}]" if is_bare_ipv6 else f"http://{address}"
    return shard_of(address if address.count("/") > 2 else f"{address}/", len(crawl.shards))
