"""Tells articles from threads, from lists of other pages, and from the rest."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress, count, islice

from focuscrawl.core.page import PageType
from focuscrawl.extract.html.layout import Layout, Line
from focuscrawl.extract.html.maintext import MainText
from focuscrawl.extract.html.markup import attribute
from focuscrawl.extract.html.metadata import Metadata

_LISTING_TYPES = frozenset(("CollectionPage", "SearchResultsPage"))
_ARTICLE_TYPES = frozenset(("Article", "NewsArticle", "BlogPosting", "ScholarlyArticle"))
# The classes that publishing systems and their themes give to the `body`.
_LISTING_BODY = frozenset(
    ("archive", "search-results", "tag-template", "author-template", "page-taxonomy", "ns-14")
)
_ARTICLE_BODY = frozenset(("single", "single-post", "post-template"))
_THREAD_BODY = frozenset(("single-topic", "single-question", "single-thread", "ns-talk"))
_OTHER_BODY = frozenset(("ns-special", "ns-2", "ns-6", "attachment", "error404"))
_FORUM = re.compile(
    r"discuz|phpbb|vbulletin|xenforo|discourse|mybb|nodebb|flarum|bbpress|\b(?:forums?|bbs)\b"
    r"|(?:topics?|threads?|questions?|discussions?)/|论坛$|論壇$|社区$|贴吧",
    re.IGNORECASE,
)
_THREAD_PATH = re.compile(
    r"(?:view|show)(?:topic|thread)|/thread-\d|/threads/[^/]*\d|/questions?/\d|/t/(?:[^/]+/)?\d"
    r"|[?&;](?:tid|topic)=\d|/topic/\d+-"
)
_POST_PATH = re.compile(r"(?:forums?|topics?|thread|questions?|discussion)/[^/]")
_LISTING_PATH = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|label)(?:/[^/.]+)?/?$|/archives?/?$|/page/\d+/?$"
    r"|/(?:19|20)\d\d/\d\d?(?:/\d\d?)?/?$|[?&](?:cat|tag|paged)=|forumdisplay|viewforum|/forum-\d"
)
_LISTING_TITLE = re.compile(
    r"(?:Category|Tag|Author|Day|Month|Year)(?: Archives?)?: ?\S|Archives?$|Posts (?:tagged|by) "
    r"|(?:分类|标签|分類|標籤|作者|[日月年]度?归档)\s?[:：]|归档$|Search [Rr]esults|搜索结果"
)
_SERVICE_PATH = re.compile(
    r"//[^/]+(?:/[a-z]{2})?/(?:about|contact|privacy|terms|cookies?|imprint|log-?in|sign-?(?:in|up)|register|search|cart)"
    r"(?:[-_]?(?:us|policy|of-use|of-service))?(?:\.\w+|/)?(?:\?|$)"
)
_HOME = re.compile(r"[^/]*//[^/]*/(?:index\.\w+)?")
_POST = re.compile(
    r' (?:class|id)="[^"]{0,100}?\b'
    r"([\w-]{0,20}?(?:[pP]ost|[rR]eply|[mM]essage|floor|[aA]nswer|[cC]omment))"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_LINES = 300  # enough to judge by
_BELOW = 30  # lines
_LINKED = 0.5
_ENTRIES = 3
_TEASER = 1_000  # bytes
_ARTICLE = 200


def find_page_type(
    layout: Layout, about: Metadata, main: MainText, url: str, is_dated: bool
) -> PageType:
    """Go by what the page declares, and then by the shape of its main content."""
    body = layout.tags[max(layout.letters.find("b"), 0)]
    classes = set(attribute(body, "class").split())
    types = about.described.types | _item_types(layout)
    if classes & _OTHER_BODY or _SERVICE_PATH.search(url):
        return PageType.OTHER
    if classes & _THREAD_BODY or "QAPage" in types or _THREAD_PATH.search(url):
        return PageType.THREAD
    is_article = bool(about.described.types & _ARTICLE_TYPES or classes & _ARTICLE_BODY)
    if not is_article and (types & _LISTING_TYPES or classes & _LISTING_BODY):
        return PageType.LISTING
    region = list(islice(compress(count(), main.region), _LINES))
    own = 0 if main.only_boilerplate else _plain_size(layout, region)
    if region and not is_article and _is_listing(layout, about, region, own, url, is_dated):
        return PageType.LISTING
    may_be_thread = _POST_PATH.search(url) or not is_article
    if "DiscussionForumPosting" in types or (
        may_be_thread and _has_posts(layout, about, main, url)
    ):
        return PageType.THREAD
    is_home = _HOME.fullmatch(url) and not about.found.is_shown
    is_text = is_article or is_dated or (own >= _ARTICLE and not is_home)
    return PageType.ARTICLE if is_text else PageType.OTHER


def _item_types(layout: Layout) -> set[str]:
    """Return the microdata types of the page, and of the blocks that are a good part of it."""
    least = len(layout.lines) // 10
    large = [layout.tags[box.position] for box in layout.boxes if box.end - box.first > least]
    types = (attribute(tag, "itemtype") for tag in [layout.tags[0], *large] if "itemtype" in tag)
    return {name.rpartition("/")[2] for name in types}


def _plain_size(layout: Layout, numbers: Iterable[int]) -> int:
    lines = map(layout.lines.__getitem__, numbers)
    return len("".join([line.text for line in lines if line.linked < _LINKED]).encode())


def _is_listing(
    layout: Layout, about: Metadata, region: list[int], own: int, url: str, is_dated: bool
) -> bool:
    """Say whether the content is mostly links, or teasers under linked headings."""
    lines, has_byline = layout.lines, is_dated and about.found.is_shown
    links = [lines[n].text for n in region if lines[n].linked >= _LINKED]
    # A dated notice may be nothing but its few attachments.
    least, share = (3 * _ENTRIES, 3) if has_byline else (_ENTRIES, 0.7)
    if len(links) >= least and len("".join(links).encode()) > own * share:
        return True
    nearby = range(max(region[0] - 4, 0), min(region[-1] + _BELOW, len(lines)))
    entries = [n for n in nearby if lines[n].linked > 0.8 and _heads_entry(layout, lines[n])]
    entries = [n for n in entries if n != about.headline]
    is_named_so = _LISTING_PATH.search(url) or _LISTING_TITLE.match(about.title)
    if is_named_so and (entries or len(links) >= _ENTRIES or (own < _TEASER and not has_byline)):
        return True
    says_article = about.meta.get("og:type") == "article" and about.found.is_shown
    if len(entries) < _ENTRIES or (says_article and own > _TEASER):
        return False
    # An article has its own text first, and teasers after it.
    introduction = _plain_size(layout, (n for n in region if n < entries[0]))
    if introduction > (_ARTICLE / 2 if has_byline else min(_TEASER, own / 2)):
        return False
    # Or it has them in the middle, but then most of its text is in one piece.
    shares = Counter[int]()
    for n in region:
        shares[bisect(entries, n)] += _plain_size(layout, [n])
    if max(shares.values()) > max(_TEASER, own * 0.6):
        return False
    return entries[_ENTRIES - 1] <= region[-1] or (own < _TEASER and not has_byline)


def _heads_entry(layout: Layout, line: Line) -> bool:
    """Say whether a linked line is a heading that leads to another page."""
    if layout.tags[line.block][0] != "h" and layout.letters.find("]", line.start, line.end) < 0:
        return False  # nor is it a link around a heading
    tags = [layout.tags[line.block], *layout.tags[line.start : min(line.end, line.start + 10)]]
    return any(tag[:2] in _HEADINGS for tag in tags) and not any("#" in tag for tag in tags)


def _has_posts(layout: Layout, about: Metadata, main: MainText, url: str) -> bool:
    """Say whether blocks are marked up alike as posts. Outside a forum, they must be main text."""
    if not any(_post_name(tag[:200]) for tag in {layout.tags[it.position] for it in layout.boxes}):
        return False
    in_forum = bool(_FORUM.search(f"{url} {about.meta.get('generator')} {about.found.element}"))
    posts: Counter[str] = Counter()
    for box in layout.boxes:
        if box.end - box.first > 1 and (name := _post_name(layout.tags[box.position][:200])):
            posts[name] += in_forum or True in main.text[box.first : box.end]
    return max(posts.values(), default=0) >= (2 if in_forum else 3)


@lru_cache(maxsize=4096)
def _post_name(tag: str) -> str:
    found = _POST.search(tag)
    return found[1] if found else ""
