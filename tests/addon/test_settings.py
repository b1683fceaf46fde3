"""Each of Scrapy's settings is obeyed, or the crawl says that it is not."""

import ssl
from fnmatch import fnmatchcase

import pytest
from scrapy.settings import Settings, default_settings

from focuscrawl.addon.idle_settings import ALWAYS, FOR_OUR_LINKS, WITH_OUR_HANDLER, idle_settings
from focuscrawl.addon.options import options_in_settings
from focuscrawl.config.options import Options
from focuscrawl.downloader.tls import tls_settings
from focuscrawl.errors import CrawlError
from support.fetching import fates, texts
from support.web import Reply, in_turn, page, redirect, robots

# By Scrapy's own components, which stay on, or by ours.
OBEYED = """
    ADDONS ASYNCIO_* AUTOTHROTTLE_* AWS_* BOT_NAME CLOSESPIDER_* COMMANDS_MODULE COMPRESSION_*
    CONCURRENT_ITEMS CONCURRENT_REQUESTS CONCURRENT_REQUESTS_PER_DOMAIN COOKIES_* CRAWLSPIDER_*
    DEFAULT_* DEPTH_LIMIT DOWNLOAD_BIND_ADDRESS DOWNLOAD_DELAY DOWNLOAD_FAIL_ON_DATALOSS
    DOWNLOAD_HANDLERS* DOWNLOAD_MAXSIZE DOWNLOAD_SLOTS DOWNLOAD_TIMEOUT DOWNLOAD_TLS_*
    DOWNLOAD_VERIFY_CERTIFICATES DOWNLOADER DOWNLOADER_CLIENT_TLS_CIPHERS
    DOWNLOADER_CLIENT_TLS_METHOD DOWNLOADER_MIDDLEWARES* DOWNLOADER_STATS EDITOR EXTENSIONS* FEED*
    FILES_* FORCE_* GCS_* HTTPAUTH_* HTTPCACHE_* HTTPPROXY_* IMAGES_* ITEM_* LOG* MAIL_* MEM*
    NEWSPIDER_MODULE PERIODIC_* RANDOMIZE_DOWNLOAD_DELAY REACTOR_* REDIRECT_ENABLED REMOTE_*
    REFERER_ENABLED REFERRER_POLICY
    RETRY_ENABLED RETRY_HTTP_CODES RETRY_TIMES ROBOTSTXT_OBEY ROBOTSTXT_USER_AGENT SPIDER_* STATS*
    TELNET* TEMPLATES_DIR TWISTED_REACTOR* USER_AGENT WARN_*
"""


def warnings(values, options=None, follows_links=True):
    return list(idle_settings(Settings(values), options or Options(), follows_links))


def test_no_setting_of_scrapy_is_overlooked():
    patterns = (*OBEYED.split(), *ALWAYS, *WITH_OUR_HANDLER, *FOR_OUR_LINKS)
    names = filter(str.isupper, vars(default_settings))
    assert [it for it in names if sum(fnmatchcase(it, known) for known in patterns) != 1] == []


def test_only_a_change_that_has_no_effect_is_reported():
    unchanged = {name: it for name, it in vars(default_settings).items() if name.isupper()}
    assert warnings(unchanged) == []
    typed = {"DNS_TIMEOUT": "60", "DNSCACHE_ENABLED": "true", "DOWNLOAD_DELAY_JITTER": "0"}
    met = {"SCHEDULER": "scrapy_redis.scheduler.Scheduler", "SCHEDULER_FLUSH_ON_START": False}
    assert warnings(typed | met) == []
    changed = {"SCHEDULER_QUEUE_CLASS": "scrapy_redis.queue.LifoQueue", "URLLENGTH_LIMIT": 9}
    assert [it.split()[0] for it in warnings(changed)] == list(changed)
    assert len(warnings(changed, follows_links=False)) == 1


def test_another_handler_has_its_own_settings_and_lacks_our_options():
    values = {"DOWNLOAD_HANDLERS": {"https": "mine.Handler"}, "DNS_TIMEOUT": 5}
    assert warnings(values, Options(old_tls=("a.org",))) == [
        "--old-tls has no effect on your download handler for https"
    ]


def test_no_retries():
    settings = Settings({"RETRY_ENABLED": False, "RETRY_TIMES": 5})
    assert options_in_settings(settings).implied["retries"] == 0


def test_tls_settings():
    values = {"DOWNLOAD_TLS_MAX_VERSION": "TLSv1.1", "DOWNLOADER_CLIENT_TLS_CIPHERS": "AES128-SHA"}
    old = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1
    assert tls_settings(Settings(values)) == (False, "AES128-SHA", *old)
    only = tls_settings(Settings({"DOWNLOADER_CLIENT_TLS_METHOD": "TLSv1.2"}))
    assert only.oldest == only.newest == ssl.TLSVersion.TLSv1_2
    for name in values:
        with pytest.raises(CrawlError, match=name):
            tls_settings(Settings({name: "1.2"}))


def test_a_crawl_obeys_them_or_says_so_once(serve, product):
    cut = page("The part that came. " * 20, headers={"Content-Length": 9999, "Connection": "close"})
    routes = {
        "/robots.txt": robots("User-agent: mybot\nDisallow: /private"),
        "/": page(links=["/private", "/moved", "/shy", "/broken", "/cut"]),
        "/moved": redirect("/target", 301),
        "/shy": in_turn(Reply(status=403), page("At last.")),
        "/broken": Reply(status=500),
        "/cut": cut,
    }
    site = serve(routes)
    settings = {
        "USER_AGENT": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/120.0 mybot/1.0",
        "RETRY_HTTP_CODES": "403,503",
        "REDIRECT_ENABLED": False,
        "DOWNLOAD_FAIL_ON_DATALOSS": False,
        "JOBDIR": "job",
    }
    run = product.scrapy(*(f"-s{name}={it}" for name, it in settings.items()), seeds=site.url())

    assert sorted(site.pages) == ["/", "/broken", "/cut", "/moved", "/shy", "/shy"]
    assert set(texts(product)) == {site.url(), site.url("/shy"), site.url("/cut")}
    assert fates(product)[site.url("/broken")] == "failed: HTTP 500"
    assert fates(product)[site.url("/moved")] == "failed: HTTP 301"
    (warning,) = (line for line in run.stderr.splitlines() if "no effect" in line)
    assert "JOBDIR" in warning and "FOCUSCRAWL_OUT" in warning
