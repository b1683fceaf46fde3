"""What the frontier calls a page of a site file's `search`.

`https://example.org/list#:~:search=tea-1c9e04b7#:~:page=2` names the search and its page, and the
site file has the rest. So any process can make the request again at any time, and no secret or
hidden token of it is ever stored.
"""

import json
import re
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import quote, unquote

from focuscrawl.core.site import Form, Site
from focuscrawl.core.urls.identity import DIRECTIVE

_SEARCH, _PAGE = f"{DIRECTIVE}search=", f"{DIRECTIVE}page="
_LONGEST_LABEL = 30


@lru_cache(maxsize=4096)
def first_page(search: Form) -> str:
    """The search's words are there for the reader of an export, and the digest tells it apart."""
    texts = (
        it for it in json.loads(search.values).values() if isinstance(it, str) and "${" not in it
    )
    label = "-".join(re.findall(r"[^\W_]+", " ".join(texts)))[:_LONGEST_LABEL]
    digest = blake2b(f"{search.kind}{search.values}".encode(), digest_size=6).hexdigest()
    return f"{search.url}{_SEARCH}{quote(f'{label}-{digest}'.lstrip('-'))}"


def is_search(url: str) -> bool:
    return _SEARCH in url


def search_of(site: Site, url: str) -> Form | None:
    if not is_search(url):
        return None
    first = url.partition(_PAGE)[0]
    return next((search for search in site.search if first_page(search) == first), None)


def page_of(url: str) -> str | None:
    """Return the value of the paging parameter, or None on the first page."""
    _, mark, value = url.partition(_PAGE)
    return unquote(value) if mark else None


def with_page(url: str, value: str) -> str:
    return f"{url.partition(_PAGE)[0]}{_PAGE}{quote(value, safe='', errors='replace')}"
