import pytest

from focuscrawl.demo.server import serve as serve_demo
from focuscrawl.demo.site import KEYWORDS
from support.console import Console, chromium


@pytest.fixture(scope="package")
def console(tmp_path_factory):
    """Shared, so each test names its own crawls."""
    console = Console(tmp_path_factory.mktemp("console") / "crawls", "--allow-host", "my.test")
    yield console
    console.close()


@pytest.fixture(scope="package")
def demo(console):
    """The address of the demo site, of which the finished crawl `demo` was made."""
    with serve_demo() as home:
        console.post("crawls", name="demo", keywords=KEYWORDS, seeds=[home], delay=0, scope="seeds")
        console.await_end("demo")
        yield home


@pytest.fixture(scope="module")
def browser():
    """Playwright's event loop runs as long as this, and other modules start loops of their own."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser, console):
    """A tab that has opened the start-up link. No script may fail, nor hear from another origin."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, locale="en-GB")
    context.set_default_timeout(90_000)
    tab, errors, asked = context.new_page(), [], []
    tab.on("pageerror", lambda error: errors.append(error))
    context.on("response", lambda response: asked.append(response.url))
    tab.goto(console.link)
    yield tab
    context.close()
    assert errors == []
    assert [url for url in asked if not url.removeprefix("blob:").startswith(console.origin)] == []
