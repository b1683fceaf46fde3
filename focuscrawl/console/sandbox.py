"""Sanitizes a crawled page, to be shown in a frame.

There are three independent defences: the frame's sandbox, the Content Security Policy in `POLICY`,
and this module, which rewrites the page from an allowlist. The policy alone would not stop a meta
refresh or a DNS prefetch.
"""

import json
import re
from html import escape

from lxml import etree

from focuscrawl.extract.records.document import Document, Element

POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)

_TAGS = frozenset(
    """a abbr address article aside b bdi big blockquote caption center cite code colgroup dd del
    dfn div dl dt em figcaption figure font footer h1 h2 h3 h4 h5 h6 header i ins kbd label legend
    li main mark nav ol p pre q rp rt ruby s samp section small span strike strong sub sup table
    tbody td tfoot th thead time tr tt u ul var""".split()  # noqa: SIM905
)
_EMPTY = frozenset({"br", "col", "hr", "wbr"})
_BLOCKS = frozenset({"body", "details", "fieldset", "form", "html", "summary"})
# Not `embed`, `source` or `track`: lxml puts all that follows them inside. They become spans.
_LEFT_OUT = frozenset(
    """applet audio base canvas frame frameset iframe input link math meta noembed noframes
    object script select svg template textarea title video""".split()  # noqa: SIM905
)
_ATTRIBUTES = frozenset(
    "align bgcolor border class color colspan dir id lang rowspan style valign width".split()  # noqa: SIM905
)
_LOADS = re.compile(r"@import|(?:url|image-set|src)\s*\(", re.IGNORECASE)
_HEAD = """<!doctype html><html><head><meta charset="utf-8"><style>
html { background: #fff; color: #222; font: 16px/1.5 system-ui, sans-serif; overflow-y: hidden }
a[data-link] { color: #1a56b0; text-decoration: underline }
[data-button] { display: inline-block; padding: 2px 10px; border: 1px solid #999 }
[data-image] { display: inline-block; padding: 4px 8px; background: #eee; color: #666 }
[data-image]::before { content: "▣ " attr(data-image); font-size: 12px }
:where([data-plain] *) { all: revert !important }
[data-row] { background: #e1f5ee !important; outline: 1px dashed #0b7a66 !important }
[data-cell] { background: hsl(var(--hue) 90% 82%) !important; color: #111 !important }
[data-pager] { outline: 2px solid #3566c4 !important }
[data-hover] { outline: 2px solid #d9480f !important }
</style></head><body>"""


def sanitize(page: Document) -> str:
    """Return safe HTML. Each element has its number in `data-n`, by which a click is reported."""
    if page.data is not None:
        text = json.dumps(page.data, ensure_ascii=False, indent=2)
        return f"{_HEAD}<pre>{escape(text)}</pre>"
    number_of, pieces = number_elements(page), [_HEAD]
    is_xml = page.root.tag != "html"
    walk = etree.iterwalk(page.root, events=("start", "end", "pi"))
    for event, element in walk:
        # In XML, an unknown entity or a processing instruction is a node too.
        tag = _shown_as(element.tag, is_xml) if element in number_of else None
        if event != "start":
            pieces.append(f"</{tag}>" if tag and tag not in _EMPTY else "")
            pieces.append(escape(element.tail or ""))
        elif tag:
            pieces += [_opening(element, tag, number_of[element]), escape(element.text or "")]
        else:
            walk.skip_subtree()
            if element.tag == "style":
                css = _without_loads(element.text or "").replace("<", r"\3c ")
                pieces.append(f"<style>{css}</style>")
    return "".join(pieces)


def number_elements(page: Document) -> dict[Element, int]:
    """Number the elements from 1 in document order, as the XPath `(//*)[n]` does."""
    return {element: number for number, element in enumerate(page.root.iter("*"), 1)}


def _shown_as(tag: str, is_xml: bool) -> str | None:
    if tag in ("script", "style") or (tag in _LEFT_OUT and not is_xml):
        return None
    if is_xml or tag in _BLOCKS:
        return "div"
    return tag if tag in _TAGS or tag in _EMPTY else "span"


def _opening(element: Element, tag: str, number: int) -> str:
    kept = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    if "style" in kept:
        kept["style"] = _without_loads(kept["style"])
    if element.tag == "a" and element.get("href"):
        kept["data-link"] = ""
    if element.tag == "button":
        kept["data-button"] = ""
    if element.tag == "img":
        kept["data-image"] = element.get("alt", "")[:60]
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in kept.items())
    return f'<{tag} data-n="{number}"{attributes}>'


def _without_loads(css: str) -> str:
    """Disable imports and URLs. Escaped spellings of them are left to `POLICY`."""
    return _LOADS.sub(lambda found: "@none" if found[0][0] == "@" else "none(", css)
