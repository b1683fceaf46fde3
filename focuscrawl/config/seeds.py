"""Seeds, from the command line and from seed lists."""

import re
from pathlib import Path

from focuscrawl.config.addresses import ANY_SCHEME, checked_seed, split_addresses
from focuscrawl.config.seedlist import read_list
from focuscrawl.config.textfile import is_file

_LIST_FILE = re.compile(r"[~./].*|.*\.(txt|csv|tsv|list|lst|urls|toml|json|xlsx?)", re.IGNORECASE)


def read_seeds(value: str) -> tuple[str, ...]:
    """Return the URLs that one `--seeds` value names. A bad one is reported and skipped."""
    urls: list[str] = []
    for part in _split(value):
        if _names_file(part):
            urls += read_list(Path(part))
        elif url := checked_seed(part, "--seeds"):
            urls.append(url)
    return tuple(urls)


def _names_file(text: str) -> bool:
    return is_file(text) or (not ANY_SCHEME.search(text) and bool(_LIST_FILE.fullmatch(text)))


def _split(value: str) -> list[str]:
    if is_file(value):
        return [value]
    # A file's name may hold spaces, so files are picked out before the rest is cut at them.
    parts, addresses = [], ""
    for piece in re.split("(?<=[,，、])", value):
        name = piece.strip(",，、 ")
        if is_file(name) or (not ANY_SCHEME.search(addresses) and _names_file(name)):
            parts += [*split_addresses(addresses), name]
            addresses = ""
        else:
            addresses += piece
    return parts + split_addresses(addresses)
