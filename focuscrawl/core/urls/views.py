"""Other views of a page: its revisions, its edit form, its print version, its other sort orders.

A view that is certain is skipped. A likely one goes last, since it may be the only way to a page.
What these rules miss is learnt for each host, by the shapes of `core.urls.shapes`.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from focuscrawl.core.urls.parts import Address, address_of, bare, words_of


class View(NamedTuple):
    """Why a link is taken for another view."""

    sign: str  # the part of its URL, or its anchor, that says so
    is_certain: bool


def _one_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


# Parameters, commands and scripts that give no page of their own, whichever page links to them.
_KEY = _one_of("oldid redlink replytocom difftype old_version pageversion showcomment")
_COMMAND = _one_of(r"""
    (?:form|ve)?edit(?:page|post|source|section)? diff revisions? backlinks? whatlinkshere blame
    annotate export(?:pdf|raw|xhtml\w*|odt|code) viewsource reply quote new(?:thread|topic|reply)
    sendtofriend resendpwd lostpassword
""")
_SCRIPT = _one_of(r"""
    viewpreviousversions diffpages\w* viewinfo viewpagesrc (?:edit|copy|create)page exportword
    pdfpageexport new(?:reply|thread) editpost sendmessage
""")
_TOOL_NAMESPACE = _one_of("special 特殊 spezial spécial especial 特別")
_TOOL_LIST = _one_of("""
    allpages categories prefixindex newpages specialpages mylanguage filepath redirect
    所有页面 所有頁面 页面分类 前缀索引 最新页面 特殊页面
""")
# Words that make a view of a URL when they are added to it. The second kind also names articles.
_VIEW = _one_of(rf"""
    {_COMMAND.pattern} print(?:able|er|page|view|thread|topic)? raw dayin
""")
_FORM_KEYS = ("view", "format", "output", "layout", "tmpl", "template")
_MAYBE_VIEW = _one_of("""
    history rev versions? info source log commits? amp embed pdf export share email cite citation
    trackback feed report media format output preview authorid goto findpost highlight
""")
# Parameters that arrange a page. `sort=3` and `sortid=3` are categories on many Chinese sites.
_ARRANGEMENT = _one_of(r"""
    (?!\w*id=|sort=\d)\w*(?:sort|order|filter)[^=]*=.*
    (?:asc|desc|s[kd]|limit|per_?page|page_?size|dateline|variant|uselang|useskin|currency)=.*
    \w+=(?:asc|desc|grid|table|compact|threaded|flat|linear|mobile|desktop) (?:view|display)=list
    st=\d+ mobile=\w+ (?:m(?:in|ax)_price|query_type_\w+|attribute_\w+|prev_next)=.* view=unread
""")
_CHINESE_SCRIPT = _one_of("zh(?:[-_](?:hans|hant|cn|tw|hk|mo|sg|my))? big5")
_HISTORY = re.compile(
    r"/-/(?:blame|commits?|compare|raw|network|graphs)/|/changeset[/?]"
    r"|\?(?:version|revision)=(?=\d{1,4}$)|/comment/reply/|/(?:do)?print(?:pdf|mail)/|/archiver/\?"
    r"|(?<=\d)/(?:edit|revisions)(?:[/?]|$)|goto=(?:(?:last|new|find)post|next\w+set)"
)
_LABEL = re.compile(
    r"(?:view|page|revision|version|edit) history|(?:old )?revisions|what links here|backlinks"
    r"|print(?:able|er friendly)(?: version| view| page)?|print (?:this(?: \w+)?|page|view|version)"
    r"|(?:view|show) (?:page ?)?source|page information|edit (?:this )?page|cite this page"
    r"|sort by .*|打印(?:[本此][页頁文]|版本?|[预預][览覽]|文章)?|可打印版本?|列印"
    r"|查看(?:[历歷]史|源代码)|[历歷]史版本|版本[历歷]史|[链連]入[页頁]面|[页頁]面信息"
    r"|反向链接|只看(?:该作者|楼主|大图)|[倒正]序浏览|按.{1,5}排序"
)
_ANSWER_BUTTON = re.compile(r"|.{,6}(?:reply|quote).{,16}|(?:发表|快速)?(?:回[复覆帖]|引用).{,3}")
_LONGEST_LABEL = 30


class Viewpoint:
    """Tells which of a page's links within its own origin are other views."""

    def __init__(self, url: str, language: str | None) -> None:
        self._address = address = address_of(url)
        self._is_chinese = language == "zh"
        self._name = name_in(address)
        self._spelt = quote(self._name, safe=":(),").lower()
        self._words = _words(address)

    def view_of(self, url: str, anchor: str) -> View | None:
        view = _view_anywhere(url, anchor)
        may_be_ours = "?" in url or (self._spelt and self._spelt in url.lower())
        if (view and view.is_certain) or not may_be_ours:
            return view
        return self._view_of_this(address_of(url)) or view

    def _view_of_this(self, link: Address) -> View | None:
        here = self._address
        if link.segments == here.segments:
            differences = set(link.query) ^ set(here.query)
            is_same_list = all(_arranges(*it) or _is_page_number(*it) for it in differences)
            keys = [it[0] for it in link.query if it in differences and _arranges(*it)]
            # A pager may spell out the order that the first page left unsaid.
            if keys and is_same_list and not _is_later_page(link):
                return View(keys[0], _view_word(link, self._words) is not None)
        if not self._name or self._name not in _parts(link):
            return None
        if word := _view_word(link, self._words):
            # In /git/diff and /tags?name=diff the word names a page, unlike in /node/7/edit.
            asked = (value if key in _FORM_KEYS else key for key, value in link.query)
            is_asked = word in map(str.lower, (*asked, *link.commands))
            return View(word, is_asked or (self._name.isdigit() and word in _path_words(link)))
        added = sorted(_words(link) - self._words)
        if word := next(filter(_MAYBE_VIEW.fullmatch, added), ""):
            is_section = word in _path_words(link) and not self._name.isdigit()
            if not is_section or word in ("amp", "embed", "feed", "trackback"):
                return View(word, False)
        news = [it for it in link.query if it not in here.query]
        keys = [key for key, value in news if _arranges(key, value)]
        if keys and self._name.isdigit() and not _is_later_page(link):  # one list by two spellings
            return View(keys[0], False)
        # With an id of its own, or on a bare script, a command opens another page: `?a=show&id=7`.
        is_added_to = link.segments == here.segments and set(here.query) < set(link.query)
        is_only_told = len(news) == len(link.commands) and (here.query or not here.is_script)
        if is_added_to and is_only_told and not here.commands:
            return View(link.commands[0] or link.query[-1][0], False)
        scripts = (it for it in _parts(link) - _parts(here) if _CHINESE_SCRIPT.fullmatch(it))
        if script := min(scripts, default=""):
            is_variant = any(key == "variant" for key, _ in link.query)
            return View(script, is_variant) if is_variant or self._is_chinese else None
        return None


def name_in(address: Address) -> str:
    """Return what a page's other views would call it: its title, its number or its last segment."""
    for key, value in address.query:
        if key in ("title", "t", "p") or key.endswith("id"):
            return value.lower()
    last = address.segments[-1].lower() if address.segments else ""
    return numbers[0] if (numbers := re.findall(r"^[a-z]+-(\d+)(?:-\d+){1,2}$", last)) else last


@lru_cache(maxsize=16384)
def _view_anywhere(url: str, anchor: str) -> View | None:
    """Return the view that a link is, whichever page it is on."""
    path = url[url.index("/", 8) :].lower()
    if ("?" in path or ":" in path or "%3a" in path) and (sign := _tool_in(address_of(url))):
        # Under other words, it is more likely a published reply, or a share's quote.
        if sign in ("reply", "quote") and not _ANSWER_BUTTON.fullmatch(bare(anchor)):
            return None if len(anchor.encode()) > _LONGEST_LABEL else View(sign, False)
        return View(sign, True)
    if "?" in path and address_of(url).is_login:  # each page has its own, which leads back to it
        return View("login", False)
    if found := _HISTORY.search(path):
        return View(found[0].strip("/-?="), False)
    is_labelled = len(anchor) <= _LONGEST_LABEL and _LABEL.fullmatch(bare(anchor))
    return View(anchor, False) if is_labelled else None


def _tool_in(address: Address) -> str | None:
    query = dict(address.query)
    signs = [key for key in query if _KEY.fullmatch(key)]
    signs += ["rev"] * bool(re.fullmatch(r"1\d{9}", query.get("rev", "")))  # a revision's time
    signs += [it for it in address.commands if _COMMAND.fullmatch("".join(words_of(it)))]
    if "title" in query and "id" not in query:  # a wiki's script
        signs += (it for it in ("history", "info", "raw", "credits") if it == query.get("action"))
        signs += ["diff"] * ("diff" in query)
    if "ns" in query and query.get("do") == "media":  # a wiki's file manager
        signs.append("media")
    script = address.segments[-1] if query and address.segments else ""
    if _SCRIPT.fullmatch(script.lower()) or (script == "posting" and "mode" in query):
        signs.append(script)
    for name in (*address.segments, query.get("title", "")):
        namespace, colon, title = name.partition("/")[0].lower().partition(":")
        if colon and _TOOL_NAMESPACE.fullmatch(namespace) and not _TOOL_LIST.fullmatch(title):
            signs.append(name.partition("/")[0])
    return signs[0] if signs else None


def _view_word(link: Address, known: set[str]) -> str | None:
    return min(filter(_VIEW.fullmatch, _words(link) - known), default=None)


def _arranges(key: str, value: str) -> bool:
    return bool(_ARRANGEMENT.fullmatch(f"{key}={value.lower()}"))


def _is_page_number(key: str, value: str) -> bool:
    return Address((), ((key, value),)).is_paged


def _is_later_page(link: Address) -> bool:
    return any(_is_page_number(*pair) and pair[1] not in ("0", "1") for pair in link.query)


def _parts(address: Address) -> set[str]:
    return {it.lower() for it in (*address.segments, *(value for _, value in address.query))}


def _path_words(address: Address) -> set[str]:
    return {segment.lower() for segment in address.segments}


def _words(address: Address) -> set[str]:
    """Whole segments, keys and values: /print-media-in-decline holds no `print`."""
    return _parts(address) | {key for key, _ in address.query}
