"""Reads the call of a pager whose code is in a file of its own, by its arguments.

Publishing systems name a list's pages `index.html`, `index_1.html` and so on, and draw its pager by
a call that gives the number of pages, this page's number, and the name and ending of the files:

    createPageHTML(12, 0, "index", "html")                     counts from 0, as TRS does
    createPageHTML("page_div", 12, 1, "list", "shtml", 230)    counts from 1, as UCAP does
    Pager({size: 12, current: 0, prefix: "index", suffix: "html"})
"""

import re
from typing import Any

from focuscrawl.extract.html.scripts.values import text

NEXT = "下一页"
_ARGUMENTS = re.compile(
    r"(?P<box>[a-zA-Z#][^\n]*\n)?(?:\d+\n)?(?P<count>\d{1,6})\n(?P<current>\d{1,6})\n"
    r"(?P<name>[\w./-]+)\n\.?(?P<ending>[sjx]?html?|jsp|php|aspx?)(?:\n|$)"
)
_KEYS = ("size", "current", "prefix", "suffix")
_AHEAD = 5  # pages; each of them leads further


def pager_markup(arguments: list[Any], url: str) -> str | None:
    """Return links to the next few pages and the last, or None if this is no such call."""
    if arguments and isinstance(arguments[0], dict):
        arguments = [arguments[0].get(key) for key in _KEYS]
    call = _ARGUMENTS.match("\n".join(text(it)[:200] for it in arguments[:8]))
    if call is None:
        return None
    count, current, name, ending = (
        int(call["count"]),
        int(call["current"]),
        call["name"],
        call["ending"],
    )
    own = re.search(rf"/{re.escape(name.rpartition('/')[2])}_(\d{{1,6}})\.{ending}(?:$|\?)", url)
    if own:
        from_one = bool(call["box"]) and current > 0
        first = int(own[1]) + 1
    else:
        # With no box, a first page that calls itself 1 may be followed by `_1` or by `_2`.
        from_one = current == 1
        first = 2 if from_one and call["box"] else 1
    last = count if from_one else count - 1
    if count < 2 or first > last:
        return ""
    numbers = [*range(first, min(first + _AHEAD, last)), last]
    labels = {n: str(n if from_one else n + 1) for n in numbers}
    if own or not from_one or call["box"]:
        labels[first] = NEXT
    return " ".join(f'<a href="{name}_{n}.{ending}">{label}</a>' for n, label in labels.items())
