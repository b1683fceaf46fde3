"""Links that change something on their site when they are fetched: logout, delete, vote and more.

A verb alone proves nothing, since pages are also written about deleting, voting and watches. It
must stand where software takes commands, and have something to act on. Each function returns the
*sign*: the part of the URL that gave the link away, which a site file can name to allow it.
"""

import re
from functools import lru_cache

from focuscrawl.core.urls.parts import Address, address_of, bare, words_of


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_BASKET = "(?:cart|basket|bag|trolley|wishlist|compare|watchlist|favou?rites?|fav|bookmarks?)"
_LOG_OUT = "(?:user|my|do|wp|customer|member|admin)?(?:log|sign|login)(?:out|off)"
# These need no object.
_ALWAYS = _any_of(f"""
    {_LOG_OUT} tuichu zhuxiao 退出(?:登[录錄陆])? 登出 用户退出 unsub(?:scribe)? optout
    (?:up|down)vote vote(?:up|down) un(?:watch|follow|like|vote|star|flag|favou?rite)
    (?:add(?:to)?|remove(?:from)?|empty|clear){_BASKET}
    {_BASKET}(?:add|remove|clear|empty)(?:item|product)?
    mark(?:all|as|forums?|topics?)*(?:read|unread|patrolled|spam|solved)
""")
_DESTRUCTIVE = _any_of("""
    del delete remove destroy trash untrash undelete purge revert rollback approve unapprove reject
    unban unblock unlock unpublish deactivate revoke toggle cancel undo shanchu 删除
""")
# These also name sections and subjects.
_SOCIAL = _any_of("""
    vote like dislike digg follow watch subscribe star fav favou?rite bookmark flag thanks?
    praise toupiao (?:dian)?zan shoucang guanzhu
""")
# And these say so little that they count only as a script's command, beside its other parameters.
_COMMAND = _any_of("""
    add buy save update insert protect unprotect move restore lock block hide close reopen publish
    activate enable disable reset clear confirm accept join leave rate ban
""")
_THING = _any_of("""
    (?:post|topic|thread|comment|reply|item|order|user|account|page|file|msg|message|all|id)s?
""")

_IS_ALWAYS = re.compile(_ALWAYS).fullmatch
_IS_DESTRUCTIVE = re.compile(f"{_DESTRUCTIVE}{_THING}?|{_THING}{_DESTRUCTIVE}").fullmatch
_IS_SOCIAL = re.compile(f"(?:add|do)?{_SOCIAL}{_THING}?").fullmatch
_IS_COMMAND = re.compile(f"{_COMMAND}{_THING}?").fullmatch
_IS_EXIT = re.compile(f"{_LOG_OUT}|exit|quit").fullmatch
_ERASES = re.compile(r"(?:^|[\W_])(?:[dD]el|[dD]elete|[rR]emove)(?![a-z-])|(?:Del|Delete)$").search
_IS_OWNED = re.compile(f"(?:my)?(?:{_BASKET}|account|profile|user|session|admin)").fullmatch
_IS_ID = re.compile(r"\d+|(?=.*\d)[0-9a-f-]{8,}").fullmatch
_IS_NUMBERED = re.compile(r".+\.\d+").fullmatch  # a title with its id, as in `green-tea.7`
_IS_HEX = re.compile(r"[0-9a-f]{7,}").fullmatch
# The parameters that hold a title or a search's words, and never a command.
_IS_SUBJECT = re.compile(
    r"title|id|idx|name|word|tags?|s|q|query|search|wd|kw|keywords?|term"
).fullmatch
_IS_ORIGIN = re.compile(r"from|ref\w*|source|src|reason|msg|utm_\w+").fullmatch  # `?from=logout`
_IS_SWITCH = re.compile(r"|-?1|yes|true|on|up|down|add|topic|forum|thread", re.IGNORECASE).fullmatch
_IS_NONCE = re.compile(
    r".*(?:nonce|csrf|xsrf).*|sectok|formhash|sesskey|sesc|form_?key|my_post_key|logout(?:hash|key)"
    r"|_*(?:authenticity|atl|form|security|xf|requestverification)_?token|_token"
).fullmatch
_IS_DOWNLOAD = re.compile(r"download|attach|file|export|share", re.IGNORECASE).search
# Whatever lies below such a folder is written about its name.
_IS_MANUAL = re.compile(
    r"docs?|documentation|help|manual|man|reference|guides?|tutorials?|howto|how-to|faqs?|kb|learn"
    r"|glossary|dictionary|define|tags?|tagged|category|search"
).fullmatch
_IS_SHELF = re.compile(r"wiki|articles?|news|blog|posts?|story|topics?|entry|item|words?").fullmatch
_IS_ROUTE = re.compile(r"[a-z_-]+|(?:[Ss]pecial|特殊):.*").fullmatch  # and so not a title
_TOOL_PREFIX = re.compile(r"^(?:[Ss]pecial|特殊):")
_IS_READING = re.compile(r"lists?|show|view|details?|index|results?|info").fullmatch
_IS_READER = re.compile(r"list|cat|class|column|channel|categor|show|view|detail|article|news|tag")
_ON_BASKET = ("add", "clear", "empty")
_LONGEST_VERB = 30

_OBJECT = (
    r"(?: (?:this|my|the|all|your))?(?: (?:post|topic|thread|comment|page|item|account|forum))"
)
_ORDER = re.compile(
    r"(?:log|sign) ?(?:me )?(?:out|off)(?: \w+)?|unsubscribe(?: .{,30})?|un(?:watch|follow|like)"
    rf"|(?:up|down) ?vote|vote (?:up|down)|(?:delete|remove|trash){_OBJECT}?|move to trash"
    rf"|(?:(?:un|stop )?watch(?:ing)?|(?:un)?follow|like|bookmark|vote for|subscribe to){_OBJECT}"
    r"|(?:add|remove)(?: this)?(?: item| page)? (?:to|from) (?:my |your |shopping )?"
    r"(?:cart|basket|bag|wish ?list|watch ?list|compare|favou?rites)"
    r"|(?:empty|clear) (?:cart|basket)"
    r"|mark (?:\w+ ){,3}(?:read|unread|spam|patrolled)|cancel (?:my )?(?:order|subscription)"
    r"|(?:安全)?退出(?:登[录錄陆入]|系[统統]|[账帐帳][号號户])?|登出|[注註][销銷](?:登[录錄]|[账帐帳][号號户])?"
    r"|(?:[删刪]除|移除)(?:[此本该].{,3}|帖子|[评評][论論]|回[复覆]|主[题題]|文章|[账帐][号户])?|退[订訂]"
    r"|取消(?:[关關]注|收藏|[订訂][阅閱单單]|[监監][视視]|点赞)|(?:加入|放入|添加到|清空)[购購]物[车車]"
    r"|立即[购購][买買]|投[他她它]?一票|[点點][赞讚]|[顶踩]一下|加[关關]注|加入收藏夹?|[监監][视視][此本][页頁]面?"
    r"|.{,4}[标標][记記]?[为為]已[读讀]|(?:每日|立即)?[签簽]到|加[为為]?好友|收藏[此本该]."
    r"|add (?:as )?friend"
).fullmatch
_MAYBE_ORDER = re.compile(
    r"vote(?: now)?|like|dislike|follow|watch|subscribe|star|favou?rite|bookmark|flag|thanks?"
    r"|(?:我要)?投票|[关關]注|收藏|[订訂][阅閱]|[监監][视視]|[赞讚顶踩]|支持|反[对對]|[举舉][报報]"
).fullmatch
_BEGINS_WITH_VERB = re.compile(rf"(?:{_SOCIAL}|{_COMMAND}|report)(?: \w+){{,2}}").fullmatch
_LONGEST_ORDER = 50


@lru_cache(maxsize=16384)
def command_in(url: str) -> str | None:
    """Return the sign if the URL itself is a command, however it was come by."""
    if "?" not in url and not any(map(_may_be_a_verb, url.split("/")[3:])):
        return None
    address = address_of(url)
    return _command_in_query(address) or _command_in_path(_routed(address))


@lru_cache(maxsize=16384)
def action_of(url: str, anchor: str) -> str | None:
    """Return the sign if a page's link changes state, by its URL, its nonce or its words."""
    if sign := command_in(url) or ("?" in url and _nonce_in(address_of(url))):
        return sign
    if len(anchor) > _LONGEST_ORDER:
        return None
    said = bare(anchor)
    if _BEGINS_WITH_VERB(said) and (verb := _verb_on_a_thing(address_of(url), said)):
        return verb
    is_order = bool(_ORDER(said))
    if said and not is_order and not _MAYBE_ORDER(said):
        return None
    address = address_of(url)
    if _is_about(address, said):
        return None
    verbs = (it for it in address.segments if _IS_SOCIAL(_joined(it)))
    # A thumbnail that leads to /watch/7 is a video, but an arrow that leads to /vote/7 is a vote.
    verb = next((it for it in verbs if said or it.lower() != "watch"), None)
    if verb and (address.query or verb != address.segments[-1] or len(address.segments) > 2):
        return verb
    is_opaque = address.query and not _IS_READER.search(url[url.index("/", 8) :].lower())
    return name_of(url) if is_order or (said and is_opaque) else None


def name_of(url: str) -> str:
    """Return the sign of a link that only its anchor or its markup gave away."""
    address = address_of(url)
    named = [segment for segment in address.segments if not _IS_ID(segment)]
    return f"{address.query[0][0]}=" if address.query else (named or ["/"])[-1]


@lru_cache(maxsize=4096)
def _may_be_a_verb(segment: str) -> bool:
    """A quick test of a segment as it is spelt in the URL, which most URLs fail."""
    if "%" in segment or ":" in segment or ";" in segment or segment.startswith(("exit.", "quit.")):
        return True
    name = _joined(segment.partition(".")[0]) if len(segment) <= _LONGEST_VERB else ""
    return name in _ON_BASKET or any(it(name) for it in (_IS_ALWAYS, _IS_DESTRUCTIVE, _IS_SOCIAL))


def _routed(address: Address) -> Address:
    """A site with one script has its path in a parameter: `?q=node/7/delete`, `?s=/user/logout`."""
    if address.query and address.segments[-1:] in ((), ("index",)):
        key, value = address.query[0]
        if "/" in (route := value or key):
            return address_of(f"http://host/{route.lstrip('/')}")
    return address


def _verb_on_a_thing(address: Address, said: str) -> str | None:
    """Return the verb that the anchor and the URL's end share: "Join group", `/groups/7/join`."""
    *before, verb = [segment.lower() for segment in address.segments] or [""]
    if verb != said.partition(" ")[0] or not before or address.is_file or _is_dated(tuple(before)):
        return None
    if verb == "report" and " " in said:  # "Report on tea" is a title
        return None
    is_thing = _IS_ID(before[-1]) or _IS_NUMBERED(before[-1]) or _IS_OWNED(before[-1])
    has_object = is_thing or before[-2:-1] in (["user"], ["users"], ["members"], ["u"])
    return verb if has_object and not any(map(_IS_MANUAL, before)) else None


def _joined(text: str) -> str:
    return "".join(words_of(text))


def _command_in_query(address: Address) -> str | None:
    for command in address.commands:
        words = words_of(command)
        if words and _IS_READING(words[-1]):  # vote_list
            continue
        for name in ("".join(words), *words[:1], *words[-1:]):
            if _IS_ALWAYS(name) or _IS_DESTRUCTIVE(name) or _IS_SOCIAL(name):
                return command
        is_command = len(address.query) > 1 and _IS_COMMAND("".join(words))
        if is_command or any(_IS_ALWAYS("".join(words[-count:])) for count in (2, 3)):
            return command
    for key, value in address.query:
        name = _joined(key)
        if value.lower() in ("0", "no", "false"):
            continue
        if _IS_ALWAYS(name) or _IS_DESTRUCTIVE(name) or (_IS_SOCIAL(name) and _IS_SWITCH(value)):
            return key
        if key == "title" and ":" in value and _IS_ALWAYS(_joined(value.partition(":")[2])):
            return value
        # Any parameter may be the one that takes commands: `?page=logout`, `?enews=exit`.
        word = _joined(value) if len(value) <= _LONGEST_VERB and "/" not in value else ""
        if _IS_EXIT(word) and not (_IS_SUBJECT(key) or _IS_ORIGIN(key)):
            return value
    return None


def _command_in_path(address: Address) -> str | None:
    segments = address.segments
    has_query_id = any(_IS_ID(value) or key.endswith("id") for key, value in address.query)
    for at, segment in enumerate(segments):
        before, after = segments[at - 1].lower() if at else "", segments[at + 1 :]
        if _IS_MANUAL(before):
            return None
        is_last = not after and not address.query
        if is_last and _IS_SHELF(before) and not _IS_ROUTE(segment):  # /wiki/Logout
            return None
        name = _joined(_TOOL_PREFIX.sub("", segment))
        # In /2024/05/delete/, the numbers are a date.
        follows_id = _IS_ID(before) and not after and not _is_dated(segments[:at])
        precedes_id = after and _IS_ID(after[-1])
        if _IS_ALWAYS(name) or (name in _ON_BASKET and _IS_ALWAYS(before + name)):
            # In /zhuxiao/7.html it names a section.
            acts: object = not after or (precedes_id and before) or not address.is_file
        elif _IS_EXIT(name):
            acts = is_last and address.is_script
        elif _IS_DESTRUCTIVE(name):
            has_object = follows_id or precedes_id or has_query_id or _IS_OWNED(before)
            acts = has_object or (address.is_script and address.query)
        elif _ERASES(segment):  # /deleteNews.action?id=7
            acts = has_query_id and not after and not address.is_file
        else:
            has_target = follows_id or (has_query_id and not after and name != "watch")
            acts = _IS_SOCIAL(name) and has_target and not address.is_file
        if acts:
            return segment
    return None


def _is_dated(segments: tuple[str, ...]) -> bool:
    return bool(re.search(r"(?:^|/)(?:19|20)\d\d(?:/\d\d?){,2}$", "/".join(segments)))


def _nonce_in(address: Address) -> str | None:
    """A token also opens a download, or the next page of a list, and then it changes nothing."""
    if address.is_paged or _IS_DOWNLOAD("/".join((*address.segments, *address.commands))):
        return None
    for key, value in address.query:
        is_secret = len(value) >= 6 and not value.isdigit() and not address.is_file
        if (value and _IS_NONCE(key)) or (key == "token" and is_secret):
            return key
        if _IS_HEX(key) and (value == "1" or _IS_HEX(value)):  # its very name is drawn at random
            return key
        if (
            key in ("hash", "auth")
            and _IS_HEX(value)
            and len(address.query) > 2
            and len(value) != 40
        ):
            return key  # a commit's hash has 40 digits
    return None


def _is_about(address: Address, said: str) -> bool:
    """Whether the URL is that of a page which has the anchor for its title or its subject."""
    segments = [segment.lower() for segment in address.segments]
    subjects = (value for key, value in address.query if _IS_SUBJECT(key) or key == "page")
    titles = {bare(value.rpartition(":")[2]) for value in subjects}
    if any(map(_IS_MANUAL, segments[:-1])) or (said and said in titles):
        return True
    if address.query or not segments:
        return any(key == "v" for key, _ in address.query) or not address.query
    parent = segments[-2] if len(segments) > 1 else ""
    is_title = bool(parent) and not _IS_OWNED(parent) and bare(segments[-1]) == said
    return address.is_file or bool(_IS_SHELF(parent)) or (is_title and not _names_a_thing(segments))


def _names_a_thing(segments: list[str]) -> bool:
    return any(map(_IS_ID, segments)) and not _is_dated(tuple(segments[:-1]))
