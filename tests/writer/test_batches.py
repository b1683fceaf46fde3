"""Pages that share a transaction are ranked together, at its end."""

import numpy as np
import pytest

from focuscrawl.relevance.links.features import PRIOR
from support.subjects import SKY, article, home


def download(crawl):
    with crawl.writer.transaction():
        (lease,) = crawl.writer.frontier.lease(1)
        return lease, *crawl.download(lease)


def evidence(crawl):
    return crawl.writer.db.execute("SELECT * FROM evidence").fetchall()


def test_the_pages_of_a_failed_transaction_are_not_ranked_by_the_next(crawl):
    crawl.routes = {"/": home([("/a", "comet"), "/b"]), "/a": article("sky", 0, ["/b"])}
    crawl.open(keywords=SKY).run(1)
    fetched, before = download(crawl), evidence(crawl)
    with pytest.raises(OSError), crawl.writer.transaction():
        crawl.writer.complete(*fetched)
        raise OSError
    crawl.writer.end("error")
    assert evidence(crawl) == before
    crawl.kill()


def test_a_workers_page_is_trained_on_even_in_one_batch_with_its_parent(crawl):
    crawl.routes = {"/": home(["/a"]), "/a": article("sky")}
    crawl.open("worker", keywords=SKY)
    reports = []
    for _ in crawl.routes:
        reports.append(download(crawl))
        with crawl.writer.transaction():
            crawl.writer.complete(*reports[-1])
    crawl.open("control", keywords=SKY)
    with crawl.writer.transaction():
        for lease, outcome, record in reports:
            crawl.writer.apply_report(lease, outcome, None, record)
    assert not np.allclose(crawl.model().weights, PRIOR)


def test_spellings_of_one_url_on_a_page_are_one_inlink(crawl):
    crawl.routes = {"/": home([f"/a?utm_source={n}" for n in range(7)])}
    crawl.open(keywords=SKY).run(1)
    ((_, records),) = evidence(crawl)
    assert crawl.writer.collection.learner.topics["topic"].evidence_in([records])["seen"] == [1]
