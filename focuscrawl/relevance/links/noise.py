"""Links that hardly ever lead to content. They are ranked down, never dropped."""

import re

_ADDRESS = re.compile(
    r"[/.=_-](?:log-?(?:in|out|on)|sign-?(?:in|up|out)|register|passport|my-?account|cart|checkout"
    r"|sharer?|adclick|adserver|ads|doubleclick|unsubscribe|privacy(?:-policy)?|cookie-policy"
    r"|terms-of-(?:use|service)|printable|intent/tweet)(?:\.\w{2,4})?(?:[/?&=]|$)"
    r"|://(?:ads?|login|passport|accounts?)\.|[?&]action=(?:edit|history|login|print|reply)\b"
    r"|/(?:File|Image|Special):|/(?:attachment|lightbox|embed)/",
    re.IGNORECASE,
)
_ANCHOR = re.compile(
    r"(?:log ?(?:in|out)|sign ?(?:in|up|out)|register|create (?:an )?account|my account|subscribe"
    r"|share(?: (?:this|on|to|via)\b.*)?|tweet|print(?: this page)?|advertise(?:ment| with us)?"
    r"|sponsored|privacy(?: policy)?|terms(?: of (?:use|service))?|cookie (?:policy|settings)"
    r"|contact(?: us)?|(?:view )?full[ -]size(?: image)?|enlarge|edit|reply|rss"
    r"|登[录錄陆入]|[注註][册冊]|退出|忘[记記]密[码碼]|分享(?:到.*)?|打印(?:本[页頁])?|[广廣]告(?:服务|合作)?"
    r"|[隐隱]私(?:政策|声明|權政策)|免[责責][声聲]明|[联聯][系繫絡]我[们們]|[设設][为為]首[页頁]|加入收藏"
    r"|查看[大原][图圖]|[编編][辑輯]|回[复覆]|[举檢][报舉]|.{0,4}ICP[备證证].*)\W*",
    re.IGNORECASE,
)


def noise_of(url: str, anchor: str) -> float:
    """Return 0..1. A URL counts for less, since `share` or `register` may be a page's subject."""
    if len(anchor) < 40 and _ANCHOR.fullmatch(anchor):
        return 1.0
    return 0.6 if _ADDRESS.search(url) else 0.0
