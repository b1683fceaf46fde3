"""Detects interstitials: error, challenge, login and refusal pages that come with status 200.

Calling a real page an interstitial loses it, so a phrase alone is not enough: the page must say it
of itself, and say little else. An article about errors is long, dated, or explains.
"""

import re

from focuscrawl.extract.html.interstitial_phrases import (
    EXPLAINS,
    PATTERNS,
    TITLE_PARTS,
    TO_THE_VISITOR,
)
from focuscrawl.extract.html.layout import Layout, Line
from focuscrawl.extract.html.metadata import Metadata

_QUOTED = re.compile(r'"[^"]{1,80}"|“[^”]{1,80}”|「[^」]{1,80}」')
_APOLOGY = re.compile(r"^(?:w?h?oops|(?:we're |we are )?sorry|很?抱歉|[对對]不起|哎呀|提示)\W+")
_CLAUSE_END = re.compile("[.!?:,，。！：…]")
_ALERT = re.compile(r"""\s*(?:window\.)?alert\((["'])(.{1,300}?)\1\)""")
_HEADED_NOTICE = 1_000  # bytes that a page may say in all, if a heading and a sentence agree
_NOTICE = 500  # and if only one of them is the evidence
_BESIDES = 250  # of those, in other lines than the sentence's
_MAX_LINES = 12


def find_interstitial(layout: Layout, about: Metadata, main: list[Line], dated: bool) -> str | None:
    """Return missing, maintenance, challenge, login, refusal or None, of the main region."""
    said = _own_words(layout, about, main)
    if said is None:
        return None
    title, texts = _plain(about.title), [_plain(line.text) for line in said]
    texts = texts or _alerts(layout)
    size = _size(texts)
    headings = [title, *TITLE_PARTS.split(title), *texts[:1]]
    headings += [
        _plain(line.text) for line in said if layout.element(line.block) in ("h1", "h2", "h3")
    ]
    if texts and size <= _BESIDES and not dated:
        headings.append(_CLAUSE_END.split(_APOLOGY.sub("", texts[0]))[0])
    # A list of other pages may carry a notice, and is still there.
    is_notice = not dated and size <= _NOTICE and len(main) <= _MAX_LINES

    for name, (heading, sentence) in PATTERNS.items():
        headed = any(map(heading.fullmatch, headings))
        if not (headed or is_notice):
            continue
        stated = [text for text in texts if sentence.search(_QUOTED.sub("", text))]
        if not stated and len(texts) == 2 and sentence.match(" ".join(texts)):
            stated = texts  # a heading and its sentence
        if stated:
            room = _BESIDES / 2 if name == "login" else _BESIDES  # a teaser is worth keeping
            is_interstitial = headed or size - _size(stated) <= room
        elif not headed or size > _NOTICE:
            continue
        elif name == "login":
            is_interstitial = any(' type="password"' in tag for tag in layout.tags)
        else:
            is_interstitial = len(texts) < 2 or bool(TO_THE_VISITOR.search("\n".join(texts)))
        if is_interstitial:
            return None if EXPLAINS.search("\n".join([title, *texts])) else name
    return None


def _own_words(layout: Layout, about: Metadata, main: list[Line]) -> list[Line] | None:
    """Return the headline and the lines that are no links, or None if they are no short notice."""
    said = []
    size = 0
    for line in main:
        if line.linked < 0.8:
            said.append(line)
            size += len(line.text.encode())
            if size > _HEADED_NOTICE or (len(said) > 1 and layout.element(line.block) == "pre"):
                return None
    if about.headline is not None and layout.lines[about.headline] not in said:
        said.insert(0, layout.lines[about.headline])
    return said


def _alerts(layout: Layout) -> list[str]:
    """Return the message of a page that is nothing but a script's dialog."""
    scripts = () if layout.lines else layout.markup.scripts
    return [_plain(found[2]) for _, code in scripts if (found := _ALERT.match(code))]


def _size(texts: list[str]) -> int:
    return len("".join(texts).encode())


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
