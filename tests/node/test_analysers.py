import asyncio
import os

import pytest

from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.node.analysers.extractor import ExtractorConfig, Task
from focuscrawl.node.analysers.pool import AnalyserPool
from focuscrawl.node.analysers.process import AnalyserProcess

CONFIG = ExtractorConfig(topics=(), segmenter="rjieba", score_links=False)


class Deadly(bytes):
    """A body that ends the process which unpickles it, as a crash in the parser would."""

    def __reduce__(self):
        return os._exit, (1,)


def task(title, kind=bytes):
    body = kind(f"<title>{title}</title><p>Some text.</p>".encode())
    return Task(body, f"http://site.test/{title}", "text/html")


def test_a_page_that_kills_its_analyser_fails_alone():
    analyser = AnalyserProcess(inline=False)
    try:
        before, deadly, after = analyser.run(CONFIG, [task("a"), task("b", Deadly), task("c")])
    finally:
        analyser.close()
    assert (before.page.title, after.page.title) == ("a", "c")
    assert "crashed the analyser" in deadly


def analysed(titles, abort=False):
    async def run():
        analysers = AnalyserPool(CONFIG, processes=0, concurrency=12)
        waiting = asyncio.gather(
            *(analysers.analyse(task(title)) for title in titles), return_exceptions=True
        )
        analysers.start()
        if abort:
            analysers.abort()
        try:
            return await waiting
        finally:
            analysers.close()

    return asyncio.run(run())


def test_each_page_of_a_batch_gets_its_own_result():
    titles = [f"page{number}" for number in range(11)]
    assert [found.page.title for found in analysed(titles)] == titles


def test_an_abort_postpones_pages_and_blames_none():
    assert [error.kind for error in analysed("ab", abort=True)] == [ErrorKind.POSTPONED] * 2
    analyser = AnalyserProcess(inline=False)
    analyser.abort()
    with pytest.raises(FetchError, match="stopping"):
        analyser.run(CONFIG, [task("a"), task("b")])
