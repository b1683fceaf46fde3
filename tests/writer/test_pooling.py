import random

import numpy as np
import pytest

from focuscrawl.extract.analyze import analyze
from focuscrawl.relevance.links.evidence import EVIDENCE, PARENTS, merge
from focuscrawl.relevance.links.inlinks import Inlinks, Links, pool
from focuscrawl.relevance.reading import slots_of
from support.subjects import SKY, WORDS, article
from support.writers import HOME

TARGETS = [f"/to/{number}" for number in range(20)]
ROWS = {HOME + path: row for row, path in enumerate(TARGETS[:-3])}  # the rest are not queued


def some_pages(reader, chance):
    """They share most of their links, in any order. Some have none."""
    words = f"{WORDS['sky']} {WORDS['bread']} login".split()
    for number, count in enumerate([0, 20, 1, 0, 20, 20, 20, 7, 20, 20, 20, 0]):
        links = [(it, " ".join(chance.sample(words, 2))) for it in chance.sample(TARGETS, count)]
        body = article(chance.choice(["sky", "bread"]), number, links).body.encode()
        page = analyze(body, f"{HOME}/{number}", "text/html")
        of_page = [chance.random() for _ in range(2)]
        of_links = [(chance.choice([-1, 0, 0.7]), chance.random()) for _ in page.links]
        yield page, reader.read(page, True), of_page, of_links


def pooled(batches):
    evidence = np.zeros(len(ROWS), EVIDENCE)
    for batch in batches:
        pages, readings, of_pages, of_links = zip(*batch, strict=True)
        found = [link for page in pages for link in page.links]
        links = Links(
            slots_of(page.url for page in pages), readings, [link.in_main_text for link in found]
        )
        of_links = np.array([pair for pairs in of_links for pair in pairs]).reshape(-1, 2)
        inlinks = Inlinks(links, *np.array(of_pages).T, *of_links.T, links.scores("topic"))
        named = sorted({ROWS[link.url] for link in found if link.url in ROWS})
        rows = [named.index(ROWS[link.url]) if link.url in ROWS else -1 for link in found]
        records = evidence[named]
        pool(records, np.array(rows, np.intp), inlinks)
        evidence[named] = records
    return evidence


@pytest.mark.parametrize("size", [2, 5, 12])
def test_pooling_pages_at_once_equals_pooling_them_one_by_one(crawl, size):
    reader = crawl.open(keywords=SKY).writer.collection.sampler.reader
    pages = list(some_pages(reader, random.Random(size)))
    singly = pooled([page] for page in pages)
    together = pooled(pages[at : at + size] for at in range(0, len(pages), size))
    assert singly["seen"].min() > PARENTS  # so the oldest parents have been replaced
    assert singly["anchor"].any()
    for name in EVIDENCE.names:
        tolerance = 1e-5 if singly[name].dtype.kind == "f" else 0
        np.testing.assert_allclose(together[name], singly[name], rtol=tolerance, err_msg=name)


@pytest.mark.parametrize("size", [1, 5, 12])
def test_evidence_from_other_shards_merges_as_if_it_were_pooled_here(crawl, size):
    reader = crawl.open(keywords=SKY).writer.collection.sampler.reader
    pages = list(some_pages(reader, random.Random(size)))
    here, merged = pooled([pages]), pooled([pages[:2]])
    sent = np.concatenate([pooled([pages[at : at + size]]) for at in range(2, len(pages), size)])
    rows = np.flatnonzero(sent["seen"])
    merge(merged, rows % len(ROWS), sent[rows])
    for name in EVIDENCE.names:
        tolerance = 1e-5 if here[name].dtype.kind == "f" else 0
        np.testing.assert_allclose(merged[name], here[name], rtol=tolerance, err_msg=name)
