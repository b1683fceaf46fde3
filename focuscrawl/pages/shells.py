"""Pages that are empty until a browser runs their scripts."""

import re

from focuscrawl.pages.layout import Layout
from focuscrawl.pages.parsing import Markup
from focuscrawl.pages.redirects import is_program

_MOUNT = re.compile(
    r"""app-root\b|(?:div|main|section|article|ul|tbody)\b.*\ id="
    (?:_*(?:next|nuxt|gatsby)|(?:\w+-)?(?:app|root)|main|content|container|list|results)\"""",
    re.VERBOSE,
)
_WAITING = re.compile(
    r"^\W*(?:loading|please wait|正在加载|加载中|载入中|載入中)\b.{0,20}$|\{\{.{1,60}\}\}"
    r"|(?:enable|requires?|without|turn on|启用|开启) ?javascript",
    re.IGNORECASE | re.MULTILINE,
)
_WRITES = re.compile(r"\.innerHTML\s*\+?=|insertAdjacentHTML")
_SHELL = 200  # bytes of main text


def is_shell(markup: Markup, layout: Layout, text: str) -> bool:
    """Say whether a page with this main text shows next to nothing, and scripts will fill it."""
    if len(text) > _SHELL or len(text.encode()) > _SHELL:
        return False
    programs = [code for tag, code in markup.scripts if is_program(tag)]
    if not programs:
        return False
    if _WAITING.search(text) or any(map(_WRITES.search, programs)):
        return True
    if not (text or layout.anchors or layout.positions("fiv")):
        return True
    tags = layout.tags
    return any(
        _MOUNT.match(tag[:500]) and tags[at + 1].startswith("/") and not markup.texts[at].strip()
        for at, tag in enumerate(tags[:-1])
        if ' id="' in tag or tag.startswith("app-root")
    )
