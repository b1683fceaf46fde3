"""A project that sends every request through scrapy-playwright, with a real Chromium."""

from focuscrawl.middlewares.robots import robots_text
from support.fetching import fates, texts
from support.programs import chromium_program
from support.web import Reply, page, redirect, robots

PROJECT = """
ADDONS = {{"focuscrawl.addon.Addon": 0}}
SPIDER_MODULES = ["focuscrawl.spiders"]
LOG_LEVEL = "WARNING"
DOWNLOAD_HANDLERS = {{"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"}}
DOWNLOADER_MIDDLEWARES = {{"mine.Browse": 500}}
PLAYWRIGHT_LAUNCH_OPTIONS = {{
    "executable_path": {program!r},
    "args": ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
}}


class Browse:
    def process_request(self, request):
        request.meta["playwright"] = True
"""
SCRIPTED = """<html><body><article id="a"></article><script>
a.innerHTML = "<p>Written by " + "a script.</p><a href=/old>old</a><a href=/private>private</a>";
</script></body></html>"""
RESTLESS = "<script>history.replaceState(null, '', '?n=' + Math.random())</script>"


def test_pages_are_rendered_and_stored_where_they_lead(serve, product):
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/": Reply(SCRIPTED),
            "/old": redirect("/new/"),
            "*": page(f"It has moved here.{RESTLESS}"),
        }
    )
    (product.home / "mine.py").write_text(PROJECT.format(program=str(chromium_program())))
    env = {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": product.home}
    product.scrapy(seeds=site.url(), render="never", processes=0, env=env)

    stored = {url.partition("?")[0]: text for url, text in texts(product).items()}
    assert set(stored) == {site.url(), site.url("/new/")}
    assert "Written by a script" in stored[site.url()]
    assert site.url("/new/") in fates(product)[site.url("/old")]
    assert "/private" not in site.paths


def test_a_robots_txt_as_any_browser_shows_it():
    head = '<html><head><meta name="color-scheme" content="light dark"></head><body>'
    shown = f'{head}<pre style="word-wrap: break-word;">User-agent: *\nDisallow: /?a&amp;b</pre>'
    assert robots_text(f"{shown}</body></html>".encode()) == "User-agent: *\nDisallow: /?a&b"
