"""The parts of a URL that say who is asking, and not what for: session ids and campaign tags.

A wrong guess here would make many pages one, so a name that may also pick content (`sid`, `from`)
counts only with a value of the telling shape, and `ref` or `source` never do.
"""

import re

_ALWAYS = """
    utm_\\w+ pk_(?:campaign|kwd|source|medium) mtm_\\w+ hsa_\\w+ _hs(?:enc|mi) __hs(?:tc|sc|fp)
    (?:g|d|fb|ms|tw|tt|y|ys)cl[k]?id [gw]braid gad_source gclsrc srsltid _ga _gl igshid mc_[ce]id
    mkt_tok vero_id oly_(?:anon|enc)_id wt\\.mc_id ref_src
    spm spm_id_from from_spmid vd_source bd_vid hm(?:sr|pl|cu|kw|ci) isappinstalled wxshare_count
    share_(?:source|medium|plat|tag|token|from)
    jsessionid phpsess(?:ion)?id aspsessionid\\w* asp\\.net_sessionid cfid cftoken oscsid zenid
"""
_PARAMETER = re.compile(
    rf"(?:{'|'.join(_ALWAYS.split())})(?:=.*)?"
    r"|_?sess(?:ion)?[_-]?id=[\w.%!-]{8,}"
    r"|(?:sid|sess|session)=(?:[0-9a-f]{32}|(?=\D*\d)[0-9a-z]{26})"
    r"|from=(?:timeline|singlemessage|groupmessage)",
    re.IGNORECASE,
)
_FORUM_SESSION = re.compile(r"(?<=\.php\?)s=[0-9a-f]{32}(?:&|$)")
_IN_PATH = re.compile(
    r"(?:;|%3B)(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*+"
    r"|/\((?:[A-Z]\([\w-]++\))++\)(?=/)",  # ASP.NET without cookies
    re.IGNORECASE,
)


def without_tracking(url: str) -> str:
    """Return a normalised URL without its session ids and tracking parameters."""
    if ".php?s=" in url:
        url = _FORUM_SESSION.sub("", url)
    path, _, query = url.partition("?")
    if "=" in path or "/(" in path:
        path = _IN_PATH.sub("", path)
    kept = [part for part in query.split("&") if part and not _PARAMETER.fullmatch(part)]
    return f"{path}?{'&'.join(kept)}" if kept else path
