"""What can be simulated of Windows on Linux."""

import asyncio

import pytest

from focuscrawl.config.chromium import find_chromium
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.browser.exchange import BrowserResponse
from focuscrawl.fetch.browser.thread import BrowserThread


class WindowsSelectorLoop(asyncio.SelectorEventLoop):
    async def subprocess_exec(self, *arguments, **more):
        raise NotImplementedError


def test_edge_is_found_where_windows_keeps_it(tmp_path, monkeypatch):
    edge = tmp_path / "Microsoft/Edge/Application/msedge.exe"
    edge.parent.mkdir(parents=True)
    edge.touch(0o755)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    assert find_chromium(None) == str(edge)


def test_the_browser_works_for_a_loop_that_can_start_no_subprocess():
    try:
        browser = BrowserThread(find_chromium(None), 2**30)
    except CrawlError as missing:
        pytest.skip(str(missing))
    html = {"content-type": "text/html"}
    page = BrowserResponse("http://127.0.0.1/", 200, html, b"<body><script src=/a.js></script>")

    async def download(request):
        assert type(asyncio.get_running_loop()) is WindowsSelectorLoop
        return BrowserResponse(request.url, 200, {}, b"document.write('ran '.repeat(99))")

    with asyncio.Runner(loop_factory=WindowsSelectorLoop) as runner:
        try:
            rendered = runner.run(browser.render("bot", (), page, (), download, 60))
        finally:
            runner.run(browser.close())
    assert "ran ran" in rendered.html
