"""Which shard a URL belongs to.

Clocks, trap budgets and novelty are kept for each host or domain, so a registered domain lies whole
in one shard. A domain hashes to one of many slots, and the slots are dealt out to the shards. The
hash is part of the folder's format.
"""

from functools import lru_cache
from hashlib import blake2b

from focuscrawl.core.urls.canonical import host_of
from focuscrawl.core.urls.domains import domain_of

SLOTS = 4096
MOST_SHARDS = 64


@lru_cache(maxsize=2**16)
def slot_of(host: str) -> int:
    return int.from_bytes(blake2b(domain_of(host).encode(), digest_size=4).digest()) % SLOTS


def shard_of(url: str, shards: int) -> int:
    """Each shard has one range of slots, so twice as many shards split each range in two."""
    return slot_of(host_of(url)) * shards // SLOTS if shards > 1 else 0


def overlapping(shard: int, shards: int, others: int) -> list[int]:
    """Return those of `others` shards that have a slot in common with one of `shards`."""
    return sorted({it * others // SLOTS for it in range(SLOTS) if it * shards // SLOTS == shard})
