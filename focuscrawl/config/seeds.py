"""Seeds, from the command line and from seed lists."""

import re
from pathlib import Path

from focuscrawl.config.addresses import ANY_SCHEME, checked_seed, split_addresses
from focuscrawl.config.seedlist import read_list
from focuscrawl.config.textfile import expanded, is_file

_LIST_FILE = re.compile(r"[~./].*|.*\.(txt|csv|tsv|list|lst|urls|toml|json|xlsx?)", re.IGNORECASE)


def read_seeds(value: str, place: str = "--seeds", folder: Path | None = None) -> tuple[str, ...]:
    """Return the URLs that one value names. A bad one is reported and skipped.

    The names of files count from `folder`.
    """
    urls: list[str] = []
    folder = folder or Path()
    for part in _split(value, folder):
        if _names_file(part, folder):
            urls += read_list(folder / expanded(part))
        elif url := checked_seed(part, place):
            urls.append(url)
    return tuple(urls)


def _exists(name: str, folder: Path) -> bool:
    return is_file(str(folder / expanded(name)))


def _names_file(text: str, folder: Path) -> bool:
    return _exists(text, folder) or bool(not ANY_SCHEME.search(text) and _LIST_FILE.fullmatch(text))


def _split(value: str, folder: Path) -> list[str]:
    if _exists(value, folder):
        return [value]
    # A file's name may hold spaces, so files are picked out before the rest is cut at them.
    parts, addresses = [], ""
    for piece in re.split("(?<=[,，、])", value):
        name = piece.strip(",，、 ")
        if (_exists if ANY_SCHEME.search(addresses) else _names_file)(name, folder):
            parts += [*split_addresses(addresses), name]
            addresses = ""
        else:
            addresses += piece
    return parts + split_addresses(addresses)
