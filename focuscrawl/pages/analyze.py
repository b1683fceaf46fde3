"""Everything the crawler wants to know about a page, from one parse."""

import re

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from focuscrawl.pages.decoding import decode
from focuscrawl.pages.model import Link, Page
from focuscrawl.pages.urls import normalize


def analyze(body: bytes, url: str, content_type: str = "") -> Page:
    """Analyse an HTML page. `content_type` is the raw header."""
    html, encoding = decode(body, content_type)
    tree = HTMLTree.parse(html)
    text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    links: dict[str, Link] = {}
    for node in tree.document.query_selector_all("a[href]").values() if tree.document else ():
        target = normalize(node["href"], url)
        if target and target != url and target not in links:
            anchor = " ".join((node.text or "").split())
            links[target] = Link(target, anchor, anchor, True)
    language = "zh" if re.search("[\u4e00-\u9fff]", text) else "en"
    return Page(url, tree.title or "", text, language, None, encoding, tuple(links.values()))
