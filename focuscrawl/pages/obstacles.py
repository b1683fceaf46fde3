"""Pages that come with status 200 and stand in the place of the one that was asked for.

Calling a real page an obstacle loses it, so a phrase alone is not enough: the page must say it of
itself, and say little else. An article about errors is long, dated, or explains.
"""

import re

from focuscrawl.pages.layout import Layout, Line
from focuscrawl.pages.metadata import Metadata
from focuscrawl.pages.obstacle_phrases import PATTERNS

_EXPLAINS = re.compile(
    r"\b(?:means|indicates|how to|how do|what is|why do|for example)\b"
    r"|表示|是指|如何|什么是|怎么|为什么"
)
_QUOTED = re.compile(r'"[^"]{1,80}"|“[^”]{1,80}”|「[^」]{1,80}」')
_TITLE_PARTS = re.compile(r"\s*[|｜_]\s*| [-–—·»:]+ |(?<=[^\0-\x7f])[-—]+")
_NOTICE = 500  # bytes that a page may say in all, if a sentence is the evidence
_HEADED_NOTICE = 1_000  # and if its title or headline is
_BESIDES = 250  # bytes in other lines than that sentence's
_MAX_LINES = 12
_HEADINGS = ("h1", "h2", "h3")


def find_obstacle(layout: Layout, about: Metadata, main: list[Line]) -> str | None:
    """Return missing, maintenance, challenge, login or None. `main` is the main region."""
    said = []
    size = 0
    for line in main:
        if line.linked < 0.8:
            said.append(line)
            size += len(line.text.encode())
            if size > _HEADED_NOTICE:
                return None
    title = about.title
    if about.headline is not None and layout.lines[about.headline] not in main:
        said.insert(0, layout.lines[about.headline])
    texts = [_plain(line.text) for line in said]
    elements = [layout.element(line.block) for line in said]
    if "pre" in elements and len(said) > 1:
        return None
    headings = _TITLE_PARTS.split(_plain(title))
    headings += [
        text
        for text, element in zip(texts, elements, strict=True)
        if element in _HEADINGS or text == texts[0]
    ]
    unquoted = [_QUOTED.sub("", text) for text in texts] if size <= _NOTICE else texts
    whole = "\n".join([_plain(title), *texts])
    for name, (heading, sentence) in PATTERNS.items():
        headed = any(map(heading.fullmatch, headings))
        if not headed and (size > _NOTICE or len(said) > _MAX_LINES):
            continue
        stated = [text for text, own in zip(texts, unquoted, strict=True) if sentence.search(own)]
        if not stated and len(texts) == 2 and sentence.match(" ".join(texts)):
            stated = texts  # a heading and its sentence
        if (headed or stated) and _EXPLAINS.search(whole):
            return None
        if name == "login" and not stated:
            headed = headed and any(' type="password"' in tag for tag in layout.tags)
        if headed and (stated or size <= _NOTICE):
            return name
        # A list of other pages may carry a notice, and is still there.
        if stated and size <= _NOTICE and len(main) - len(said) < 10:
            others = size - sum(len(text.encode()) for text in stated)
            if others <= (_BESIDES / 2 if name == "login" else _BESIDES):
                return name
    return None


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
