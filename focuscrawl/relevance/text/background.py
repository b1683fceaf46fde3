"""How rare a term is in ordinary text, so that a crawl can weigh its very first page."""

import gzip
from functools import cache
from importlib.resources import files

# The weight of a term that is not in the table. The cap keeps names, typos and identifiers
# from outweighing the words that say what a page is about.
RAREST = 7.0


@cache
def load_idf() -> dict[str, float]:
    """Inverse document frequencies of the common Chinese and English terms."""
    packed = files("focuscrawl.relevance.text").joinpath("background.txt.gz").read_bytes()
    idf: dict[str, float] = {}
    for line in gzip.decompress(packed).decode().splitlines():
        if not line.startswith("#"):
            weight, *terms = line.split()
            idf.update(dict.fromkeys(terms, float(weight)))
    return idf
