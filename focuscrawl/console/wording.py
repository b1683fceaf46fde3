"""The console's wording of the reasons that name a flag or a command, which it has no use for."""

# ruff: noqa: E501 (a line for each code)

from focuscrawl.core.messages import Code, catalogue

# fmt: off
_WITHOUT_FLAGS = {
    Code.OFF_SEED_HOSTS: ("not on a seed's site", "不在种子所在的网站上"),
    Code.NOT_ALLOWED: ("matches none of the allowed patterns", "不符合任何允许规则"),
    Code.DENIED: ("matches the denied pattern {0}", "符合禁止规则 {0}"),
    Code.TOO_DEEP: ("more than {0:d} links from a seed", "超过了最大深度 {0:d}"),
    Code.NOFOLLOW: ("its site asks crawlers not to follow the links to it", "网站要求爬虫不要跟随指向它的链接"),
    Code.LINKS_BARRED: ("it has links that its site asks crawlers not to follow", "网站要求爬虫不要跟随它的部分链接"),
    Code.NEEDS_LOGIN: ("it is behind a login, which you can give under More", "它需要登录；可在“更多”中登录"),
    Code.HELD: ("{0!s}", "{0!s}"),
    Code.OUTSIDE_NETWORKS: ("address {0} is outside the networks that this crawl may reach", "地址 {0} 不在此任务允许访问的网络内"),
    Code.PRIVATE_ADDRESS: ("address {0} is neither public nor a seed's", "地址 {0} 既非公网地址也非种子的地址"),
    Code.OLD_TLS: ("TLS: {0}; the server may be too old", "TLS：{0}；服务器可能过旧"),
    Code.CERTIFICATE: ("the certificate of {1} is not trusted ({0})", "{1} 的证书不受信任（{0}）"),
    Code.TOO_LARGE: ("larger than the limit for a page", "超过了单个页面的大小上限"),
    Code.LARGE_DECOMPRESSED: ("larger than the limit for a page, when unpacked", "解压后超过了单个页面的大小上限"),
    Code.LARGE_RENDERED: ("larger than the limit for a page, in the browser", "在浏览器中超过了单个页面的大小上限"),
    Code.NEEDS_BROWSER: ("scripts write its content, which needs a browser: install Chromium, {0}, and recrawl every page", "它的内容由脚本生成，需要浏览器：请安装 Chromium 和可选组件（{0}），再重新抓取所有页面"),
    Code.NEEDS_PAGING: ("only a script leads to its next page; point at the pager in the rule studio", "只有脚本才能翻到它的下一页；请在规则工作台中指出翻页按钮"),
    Code.SURPLUS: ("it is on topic, but the limit on kept pages is reached", "页面相关，但保留页数已达上限"),
    Code.PAGES_SPENT: ("the budget of {0:d} pages is spent", "{0:d} 页的预算已用完"),
    Code.LOW_HARVEST: ("{0} has found too little of late", "主题 {0} 近期的收获率过低"),
    Code.KEPT_ENOUGH: ("the limit of {0:d} kept pages is reached", "已保留 {0:d} 页，达到上限"),
    Code.NEVER_DUE: ("only a recrawl of every page visits it again", "只有重新抓取所有页面时才会再访问它"),
    Code.RUN_MAX_PAGES: ("Stopped: the budget is spent", "已停止：预算已用完"),
    Code.RUN_MAX_KEPT: ("Stopped: the limit on kept pages is reached", "已停止：保留页数已达上限"),
    Code.RUN_MIN_HARVEST: ("Stopped: the topic looks exhausted", "已停止：主题似已抓尽"),
    Code.RUN_MAX_TIME: ("Stopped: the time is up", "已停止：已到时限"),
    Code.RUN_RECRAWL_PAGES: ("Stopped: the recrawl's budget is spent", "已停止：重新抓取的预算已用完"),
    Code.RUN_PER_DAY: ("Stopped: today's budget is spent", "已停止：今天的预算已用完"),
    Code.RUN_STOPPED: ("Stopped on request", "已按要求停止"),
    Code.ENDED_AT_LOGIN: ("a login wall stopped the crawl at {0:,d} of its URLs, such as {1}", "有 {0:,d} 个网址需要登录，例如 {1}"),
    Code.ENDED_AT_NOFOLLOW: ("the site asks crawlers not to follow {0:,d} of its links, such as {1}", "网站要求爬虫不要跟随其中 {0:,d} 个链接，例如 {1}"),
    Code.LOG_WAITING: ("Waiting for {0} ({1!s}). Hosts that have stopped answering: {2:,d}; each is given {3:,d} s", "正在等待 {0}（{1!s}）。不再响应的主机共 {2:,d} 个；每个等待 {3:,d} 秒"),
    Code.HALF_REPROCESSED: ("the archive was being read again when that broke off, so some pages stand as they were read before", "重新读取存档的过程中断了，部分页面仍是之前的处理结果"),
    Code.HALF_FORGOTTEN: ("traces of forgotten pages are still in the folder's files; the next run erases them", "已删除页面在文件中仍有残留，下次运行会将其清除"),
    Code.NO_COMMON_NETWORK: ("the crawl and this console allow no network in common", "此任务与本控制台允许访问的网络没有交集"),
}
# fmt: on


def catalogue_without_flags() -> dict[str, dict[str, str]]:
    templates = catalogue()
    for code, (english, chinese) in _WITHOUT_FLAGS.items():
        templates["en"][code], templates["zh"][code] = english, chinese
    return templates
