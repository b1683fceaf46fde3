"""Chooses which of a page's inline scripts are worth evaluating. On most pages none is."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from focuscrawl.core.limits import MAX_READ_SCRIPT
from focuscrawl.core.urls.canonical import normalize, origin_of
from focuscrawl.extract.html.redirects import is_program
from focuscrawl.extract.html.scripts.pagers import pager_markup
from focuscrawl.extract.html.scripts.values import text

if TYPE_CHECKING:
    from focuscrawl.extract.html.scripts.interpreter import Interpreter

_PAGER_WORDS = re.compile("[下后]一?页|[尾末]页")
# These begin with a literal, which is many times quicker to find.
_COUNT = r"""(?:(?<=countPag)e|(?<=totalPag)es?|eCount)\s*+=\s*+["']?(?:[2-9]|\d\d)"""
_CALL = r"""(?:e|in)(?![Vv]iew)\w{0,20}+\s*+\([^()]{0,200}?(?:\d|["']s?html?["'])"""
_PAGE_COUNT = re.compile(f"ag{_COUNT}")
_PAGER = re.compile(f"ag(?<=[Pp]ag)(?:{_CALL}|{_COUNT})")
_PAGER_NAME = re.compile("pag(?:e|in)(?!view)", re.IGNORECASE)
_SHORT = 600  # characters of a script that does little but call a pager
_PAGER_LENGTH = 3_000  # and of one that draws a pager or a list
_LOOP = re.compile(r"for ?\(|[eE]ach\(|\.map\(")
_FUNCTION = re.compile(r"function\s++([\w$]++)")
_CALLED = re.compile(r"(?<![\w$.])([\w$]{1,60}+)\s*+\(")
_DEFINITION = re.compile(r"(?<![\w$.])(?=([\w$]++))(?:(?<=function )|\1\s*+=(?!=))")
_NEAR = 1_000  # characters from a function's name within which it must show that it leads away
_MOST_NAMES = 50


class Scripts:
    """The inline scripts of one page, which are evaluated on demand."""

    def __init__(self, scripts: list[tuple[str, str]], url: str) -> None:
        self._all = scripts
        self._url = url
        self._definitions: dict[str, tuple[str, int] | None] = {}
        self._begun: set[str] = set()
        self.has_strange_pager = False  # one is called that only a browser can draw

    def written(self, thorough: bool = False) -> str:
        """Return the markup that the scripts write as the page loads, if it may have links."""
        chosen = {
            code
            for tag, code in self._all
            if code
            and (
                ("<" in code and "data-ran" not in tag and _writes_links(code, thorough))
                or (len(code) <= _SHORT and _PAGER.search(code))
            )
            and is_program(tag)
        }
        if not chosen:
            return ""
        names = sorted(name for code in chosen for name in _FUNCTION.findall(code))[:_MOST_NAMES]
        # A script file may draw the pager from nothing but such variables.
        self.has_strange_pager = any(map(_PAGE_COUNT.search, chosen))
        markup: list[str] = []
        for code in self._programs:
            if code in chosen or (len(code) <= _SHORT and any(f"{it}(" in code for it in names)):
                self._begun.add(code)
                effects = self._interpreter.run(code)
                markup += effects.written
                markup += (self._pager(*call) for call in effects.calls)
        return "".join(markup)

    def opened(self, handler: str, this: Any = None) -> str:
        """Return the address that an event's handler puts together and goes to, if it does.

        It counts only within the page's origin. The others are those of share buttons.
        """
        called = filter(None, map(self._definition, _CALLED.findall(handler)[:3]))
        bodies = (code[at : at + _NEAR] for code, at in called)
        if not any("location" in code or "open(" in code for code in (handler, *bodies)):
            return ""
        href = next(iter(self._interpreter.run(handler, this or {}).opened), "")
        target = normalize(href, self._url) if href and self._url else None
        return href if target and origin_of(target) == origin_of(self._url) else ""

    def _pager(self, name: str, arguments: list[Any]) -> str:
        if not _PAGER_NAME.search(name):
            return ""
        markup = pager_markup(arguments, self._url)
        has_numbers = any(isinstance(it, dict) or text(it).isdecimal() for it in arguments[:8])
        self.has_strange_pager |= markup is None and has_numbers
        return markup or ""

    @cached_property
    def _programs(self) -> list[str]:
        return [
            code for tag, code in self._all if 0 < len(code) <= MAX_READ_SCRIPT and is_program(tag)
        ]

    @cached_property
    def _interpreter(self) -> "Interpreter":
        from focuscrawl.extract.html.scripts.interpreter import Interpreter  # most crawls need none

        return Interpreter(self._url, self._declaring)

    def _definition(self, name: str) -> tuple[str, int] | None:
        """Return the script that first gives a name a value, and where it does."""
        if name not in self._definitions and len(self._definitions) < _MOST_NAMES:
            found = ((it, at) for it in self._programs if name in it for at in _defined(it, name))
            self._definitions[name] = next(found, None)
        return self._definitions.get(name)

    def _declaring(self, name: str) -> str | None:
        if (found := self._definition(name)) is None or found[0] in self._begun:
            return None
        self._begun.add(found[0])
        return found[0]


def _defined(code: str, name: str) -> Iterator[int]:
    at = -1
    for _ in range(_MOST_NAMES):
        if (at := code.find(name, at + 1)) < 0:
            break
        if (found := _DEFINITION.match(code, at)) and found[1] == name:
            yield at


def _writes_links(code: str, thorough: bool) -> bool:
    is_loop = len(code) <= _PAGER_LENGTH and "href" in code and _LOOP.search(code)
    if (
        thorough
        or is_loop
        or "document.write" in code
        or ("页" in code and _PAGER_WORDS.search(code))
    ):
        return "<a " in code or "<A " in code or "<option" in code
    return False
