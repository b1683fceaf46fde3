"""Reads attribute values and text out of what `parsing.parse` returns."""

import re
import sys

_UNSAFE = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_SPACES = re.compile(r"[^\S\u3000]+")


def attribute(tag: str, name: str) -> str:
    """Return the value of one of a tag's attributes, or an empty string."""
    value = tag.partition(f' {name}="')[2].partition('"')[0]
    return unescape(value) if "&" in value else value


def end_of(tags: list[str], start: int, limit: int = sys.maxsize) -> int:
    """Return the position of an element's end tag, looking no further than `limit`."""
    name = tags[start].partition(" ")[0]
    closer, opener = f"/{name}", f"{name} "
    depth, end = 0, start
    for end in range(start, min(limit + 1, len(tags))):
        tag = tags[end]
        depth += -1 if tag == closer else tag == name or tag.startswith(opener)
        if not depth:
            break
    return end


def unescape(text: str) -> str:
    """Undo the only five escapes that the serialiser makes."""
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&nbsp;", "\xa0")
    return text.replace("&quot;", '"').replace("&amp;", "&")


def one_line(text: str) -> str:
    """Collapse white space, and drop what XML cannot hold. Ideographic spaces are text."""
    text = text.strip().replace("\n", " ")
    if "  " not in text and text.isprintable():
        return text
    if "\u3000" not in text:
        collapsed = " ".join(text.split())
        if collapsed.isprintable():
            return collapsed
    return _SPACES.sub(" ", _UNSAFE.sub("", text)).strip()


def preformatted(text: str) -> str:
    """Keep lines and their indentation, and drop empty lines and what XML cannot hold."""
    if not text.replace("\n", "").isprintable():
        text = _UNSAFE.sub("", text).replace("\xa0", " ")
    lines = text.splitlines()
    return "\n".join(filter(None, map(str.rstrip, lines)))
