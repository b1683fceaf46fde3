"""Tells a forum thread or a question page from an article, and picks out its posts."""

import re

from focuscrawl.extract.html.hints import Hint
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import one_line, unescape
from focuscrawl.extract.html.post_markup import Element, names_of
from focuscrawl.extract.html.posts import PostFinder

_SCHEMA = ('DiscussionForumPosting"', 'QAPage"')
_ARTICLE_SCHEMA = ('NewsArticle"', 'BlogPosting"')
_SOFTWARE = re.compile(
    "discourse|discuz|vbulletin|phpbb|phpwind|mybb|xenforo|nodebb|flarum|forum", re.IGNORECASE
)
_ADDRESS = re.compile(
    r"[/.](?:forums?|bbs|discuss(?:ions?)?|threads?|questions?|showthread|viewtopic)[/.-]"
)
_SURE_CLUE = re.compile("answer|question|topic|discussion|replies|reply.?(?:item|content|text)")
_SITE_NAME = re.compile(r"[-|_–—].{0,30}(?:[论論][坛壇]|社[区區]|[贴貼]吧|BBS|Forums?|Community)$")
_BUTTONS = ("Reply", "Quote", "回复", "回覆", "引用")
_QUOTATION = re.compile(r'.{1,60}?[:：] ?["“](.{20}).{20,}["”] ?[-/|]')
_CLUE = re.compile("post|repl|answer|comment|message|floor|thread|topic")
_REMARK = 500  # an opening with more prose is an article, unless the page is plainly a forum's


def may_be_thread(layout: Layout) -> bool:
    """A quick test that spares most pages the search for posts."""
    tags = "\n".join([layout.tags[box.position] for box in layout.boxes]).lower()
    says = _schema(layout).__contains__
    if "forum" in tags or "bbs" in tags or any(map(says, _SCHEMA)) or _says_forum(layout):
        return True
    if any(map(says, _ARTICLE_SCHEMA)):
        return False
    bodies = layout.hinted(Hint.BODY)
    has_one_body = bodies and bodies[-1].position <= bodies[0].position
    if has_one_body and not (_SURE_CLUE.search(tags) or _SITE_NAME.search(_title(layout))):
        return False
    # The boxes of a page repeat a few tags.
    named = set(filter(_CLUE.search, set(each := tags.split("\n"))))
    kinds = [names_of(tag).kind for tag in filter(named.__contains__, each)]
    return len(kinds) > len(set(kinds)) or _invites_replies(layout)


def find_thread(
    layout: Layout, prose: list[float], kept: list[bool], headline: int | None
) -> list[bool] | None:
    """Say of each line whether it is the subject or in a post. None if the page is no thread."""
    finder = PostFinder(layout, prose, kept, headline)
    says_thread = _has_schema(layout, _SCHEMA)
    is_forum = says_thread or _says_forum(layout)
    posts = finder.run_of_posts(is_forum or _invites_replies(layout))
    opening = finder.opening(posts)
    if posts:
        is_thread = is_forum or _is_conversation(layout, finder, opening, posts)
    elif opening and finder.is_alone(opening):
        is_thread = says_thread or _is_named_as_post(opening, is_forum)
    else:
        is_thread = False
    if not is_thread:
        return None
    chosen = finder.lines_of(opening, posts)
    if headline is not None:
        chosen[headline] = True  # the subject is often the whole question
    return chosen


def _is_conversation(
    layout: Layout, finder: PostFinder, opening: Element | None, posts: list[Element]
) -> bool:
    """Say whether the posts are what the page is for, and not comments on an article."""
    if finder.are_sections(posts):
        return False
    if any(it.names.forum and not it.names.comment for it in (opening or posts[0]).lineage()):
        return True
    if len(posts) < 2:
        return False
    wrappers = [it.names for it in finder.wrappers(posts[-1])]
    are_answers = any(it.reply for it in wrappers) and not any(it.comment for it in wrappers)
    if are_answers or _SITE_NAME.search(_title(layout)):
        return True
    has_body = any(box.hint is Hint.BODY and box.end <= posts[0].first for box in layout.boxes)
    if has_body or _has_schema(layout, _ARTICLE_SCHEMA):
        return False
    before, own, after = finder.prose_around(posts)
    # A page's own panels are alike too, and the first of them may hold a whole article.
    is_named = any(it.names.post for it in finder.wrappers(posts[0]))
    is_article = not is_named and finder.prose_around(posts[:1])[1] > 6 * _REMARK
    return before < _REMARK and own > after and not is_article


def _is_named_as_post(opening: Element, is_forum: bool) -> bool:
    """Say whether a text with no replies yet is marked up as a forum's post."""
    names = [it.names for it in opening.lineage()]
    is_post = any(it.forum or it.post for it in names[:3]) and any(it.body for it in names[:2])
    return is_post and (is_forum or any(it.board for it in names))


def _invites_replies(layout: Layout) -> bool:
    """Say whether a page has several buttons to reply with, or a forum's name in its title."""
    buttons = sum([line.text.startswith(_BUTTONS) for line in layout.lines if len(line.text) < 16])
    return buttons > 1 or bool(_SITE_NAME.search(_title(layout)))


def quoted_post(layout: Layout) -> list[bool] | None:
    """Find the post of a microblog, whose title is the writer's name and a quotation of it."""
    if not (quoted := _QUOTATION.match(_title(layout))):
        return None
    shown = (it for it in layout.lines if it.text.startswith(quoted[1]))
    post = next((it for it in shown if layout.element(it.block) == "div"), None)
    return [line.block == post.block for line in layout.lines] if post else None


def _title(layout: Layout) -> str:
    at = next((n for n, tag in enumerate(layout.tags[:200]) if tag.startswith("title")), 0)
    return one_line(unescape(layout.markup.texts[at][:2000]))


def _says_forum(layout: Layout) -> bool:
    """Say whether a page names a forum's software, or has a forum's address."""
    for position in layout.positions("ml"):
        tag = layout.tags[position]
        if '"generator"' in tag and _SOFTWARE.search(tag):
            return True
        if ('"canonical"' in tag or '"og:url"' in tag) and _ADDRESS.search(tag):
            return True
    return False


def _has_schema(layout: Layout, types: tuple[str, ...]) -> bool:
    return any(map(_schema(layout).__contains__, types))


def _schema(layout: Layout) -> str:
    """Return the markup in which a page may state its types."""
    tags = [tag for box in layout.boxes if "itemtype" in (tag := layout.tags[box.position])]
    scripts = [code for tag, code in layout.markup.scripts if "ld+json" in tag]
    return "".join([layout.tags[0], *scripts, *tags])
