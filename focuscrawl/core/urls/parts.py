"""Takes a URL apart into the words, numbers and parameters that the rules on links look at."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.routes import route_of

_LONGEST = 1000  # characters that are looked at
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_a-zA-Z\d]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_ENDING = re.compile(r"\.[a-z]{2,6}\d?$")
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|cgi|pl|cfm|do|action)")
_PAGE_KEY = re.compile(r"page[d_]?(?:no|num|number|index)?|pg|pn|start|offset|from|after|cursor")
_PAGE_IN_PATH = re.compile(r"(?:page|index|list)[/_-]?\d+(?:\.\w+|/)?$")
_LOGIN = re.compile(r"(?:wp|user|cas|auth|sso)?(?:log|sign)(?:in|on)|logging|登[录錄入]")
# The parameters by which one script is told what to do.
_DISPATCH = re.compile(
    r"a|ac|act|\w*action|do|op|operation|cmd|command|task|mode?|method|func|fn|event|r|route|sa"
    r"|.*ajax"
)


class Address(NamedTuple):
    """A URL's path and query, unescaped."""

    segments: tuple[str, ...]  # the last one without its ending
    query: tuple[tuple[str, str], ...]  # the keys are in lower case
    ending: str = ""  # with its dot

    @property
    def is_script(self) -> bool:
        return bool(_SCRIPT.fullmatch(self.ending))

    @property
    def is_file(self) -> bool:
        return bool(self.ending) and not self.is_script

    @property
    def commands(self) -> list[str]:
        """The values that tell a script what to do, as in `action=edit`."""
        return [value for key, value in self.query if _DISPATCH.fullmatch(key)]

    @property
    def is_paged(self) -> bool:
        """Whether it names one page of a longer list or text."""
        by_query = (
            _PAGE_KEY.fullmatch(key) and (value.isdigit() or not key.startswith("page"))
            for key, value in self.query
        )
        return any(by_query) or bool(_PAGE_IN_PATH.search("/".join(self.segments)))

    @property
    def is_login(self) -> bool:
        titles = (value for key, value in self.query if key == "title" and ":" in value)
        names = (it.rpartition(":")[2] for it in (*self.segments[-2:], *self.commands, *titles))
        return any(_LOGIN.fullmatch("".join(words_of(name))) for name in names)


@lru_cache(maxsize=4096)
def address_of(url: str) -> Address:
    """`url` is normalised. A hash route stands in for its path and query."""
    rest = route_of(url).lstrip("#!") or url[len(origin_of(url)) :].partition("#")[0]
    path, _, query = rest[:_LONGEST].partition("?")
    path = path.partition(";")[0]
    ending = _ENDING.search(path)
    segments = tuple(map(unquote, filter(None, path[: ending and ending.start()].split("/"))))
    pairs = (part.partition("=") for part in query.replace(";", "&").split("&") if part)
    pairs_read = tuple((unquote(key).lower(), unquote(value)) for key, _, value in pairs)
    return Address(segments, pairs_read, ending[0] if ending else "")


def words_of(text: str) -> list[str]:
    """Split at signs, digits and capitals: `addToCart` is three words, in lower case."""
    return [word.lower() for word in _WORD.findall(text)]


def bare(anchor: str) -> str:
    """Return an anchor's words, without the counts, brackets and icons around them."""
    return " ".join(_LETTERS.findall(anchor.lower()))
