"""`focuscrawl.crawl`, `acrawl` and `open`, and the examples that use them."""

import asyncio
import json
import re
import signal
import sys
from pathlib import Path

import pytest

import focuscrawl
from focuscrawl.api.arguments import order_for
from support.folders import paths_of
from support.product import LOOPBACK
from support.shared import ROOT
from support.subjects import BREAD, SKY, article, home, prose
from support.web import Reply, page

CONFINED = {"networks": LOOPBACK, "scope": "seeds", "delay": 0, "processes": 0, "index": False}
SCORER, TABLE = ROOT / "examples/scorer/recipes.py", ROOT / "examples/keywords_to_table.py"


@pytest.fixture(autouse=True)
def alone(monkeypatch, tmp_path):
    """There is no Scrapy project or proxy around the crawl."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SCRAPY_SETTINGS_MODULE", raising=False)
    monkeypatch.setenv("no_proxy", "*")


def test_a_scorers_crawl_is_interrupted_and_then_resumed_in_an_event_loop(
    product, serve, monkeypatch, capsys
):
    recipe = '<div itemtype="https://schema.org/Recipe">' + prose("film")
    links = [("/tags/dough", "dough yeast flour"), ("/ad", "dough"), "/recipes/rye", "/loaf"]
    site = serve(
        {
            "/": home(links),
            "/recipes/rye": page(recipe, title="Rye"),
            "/ad": page(prose("bread", 1), [links[0]], "Sponsored: dough"),
            "/loaf": article("bread", 2),
            "/tags/dough": Reply(wait=200),
        }
    )

    def interrupt(status):
        if "/tags/dough" in site.paths:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.syspath_prepend(SCORER.parent)
    with pytest.raises(KeyboardInterrupt):
        focuscrawl.crawl(
            out=product.out,
            keywords=BREAD.split(","),
            seeds={site.url()},
            settings={"FOCUSCRAWL_SCORER": "recipes.RecipeScorer"},
            progress=interrupt,
            concurrency=1,
            **CONFINED,
        )
    assert (site.pages[1], site.pages[-1]) == ("/recipes/rye", "/tags/dough")
    status = focuscrawl.open(product.out).status()
    assert (status["state"], status["fetched"], status["queued"]) == ("shutdown", 4, 1)
    assert capsys.readouterr().err == ""

    async def resume_and_cancel():
        site.hits.clear()
        task, shown = asyncio.create_task(focuscrawl.acrawl(product.out)), ""
        while not (site.pages and shown) and not task.done():
            await asyncio.sleep(0.01)
            shown += capsys.readouterr().err
        assert shown.startswith("fetched 4  kept 2")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(resume_and_cancel())
    assert "Stopped: interrupted" in capsys.readouterr().err
    folder = focuscrawl.open(product.out)
    assert folder.status() == product.status()
    assert folder.status()["state"] == "shutdown"

    pages = list(folder.pages())
    assert pages == product.export()
    assert paths_of(pages) == ["/loaf", "/recipes/rye"]
    assert list(folder.changes(pages[0]["cursor"])) == product.export("--since", pages[0]["cursor"])
    hit = json.loads(product.read("search", product.out, "cinema", "--json"))
    assert folder.search("cinema", language="en") == [hit]
    assert folder.search("cinema", language="zh") == []
    with pytest.raises(focuscrawl.CrawlError, match="limit -1"):
        folder.search("cinema", limit=-1)
    for path in ("/recipes/rye", "/ad", "/tags/dough"):
        assert "scored by recipes.RecipeScorer" in product.read("why", product.out, site.url(path))


def test_a_crawl_that_fails_raises_and_loses_nothing(tmp_path, serve, monkeypatch, capsys):
    code = "class Odd:\n    async def score_page(self, page):\n        return 7\n"
    (tmp_path / "odd_scorer.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    settings = {"FOCUSCRAWL_SCORER": __import__("odd_scorer").Odd}
    site = serve({"/": page()})

    async def in_a_loop():
        focuscrawl.crawl("out", keywords=SKY, seeds=site.url(), settings=settings, **CONFINED)

    with pytest.raises(focuscrawl.CrawlError, match=f"^{site.url()}: a score must be .* not 7$"):
        asyncio.run(in_a_loop())
    assert focuscrawl.open("out").status()["queued"] == 1
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_page": 5}, "did you mean max_pages"),
        ({"max_pages": -1}, "max_pages '-1'"),
        ({"topic": Path("absent.toml")}, "absent.toml"),
        ({"settings": {"FOCUSCRAWL_SCORER": lambda: 1}}, "cannot import"),
        ({"settings": ["USER_AGENT=me"]}, "expected a dict"),
        ({"keywords": b"tea"}, "not bytes"),
    ],
)
def test_bad_arguments_are_refused_before_a_folder_is_made(tmp_path, arguments, message):
    with pytest.raises(focuscrawl.CrawlError, match=message):
        focuscrawl.crawl("out", **arguments)
    with pytest.raises(focuscrawl.CrawlError, match="not a crawl folder"):
        focuscrawl.open("out")
    assert list(tmp_path.iterdir()) == []


def test_python_values_mean_what_flags_do():
    options = {"geo": True, "semantic": False, "max_pages": None, "keywords": iter(["a b", "绿茶"])}
    expected = {"geo": "yes", "semantic": None, "max_pages": None, "keywords": ("a b", "绿茶")}
    assert order_for(Path("out"), options, {})["options"] == expected | {"out": "out"}


def test_the_script_goes_from_keywords_to_a_table(serve, monkeypatch, capsys):
    site = serve({"/": home(["/sky"]), "/sky": article("sky")})
    monkeypatch.setattr(sys, "argv", [TABLE.name, SKY, site.url()])
    exec(TABLE.read_text("utf-8"), {})
    printed = capsys.readouterr()
    assert re.fullmatch(rf"[01]\.\d\d  {site.url('/sky')} +sky 0\n", printed.out)
    assert "Finished" in printed.err


@pytest.mark.parametrize(
    ("example", "name"), [(SCORER, "write-a-scorer"), (TABLE, "use-from-python")]
)
def test_the_manual_shows_the_example_as_it_is(example, name):
    manual = (ROOT / f"docs/how-to/{name}.md").read_text("utf-8")
    assert example.read_text("utf-8").partition("\n")[2].lstrip() in manual
