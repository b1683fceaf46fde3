"""Verdicts as the first page of a crawl gets them, before anything is learnt."""

from focuscrawl.relevance.training import first_verdicts
from focuscrawl.topics.reading import Reader


def judge(page, *topics):
    return first_verdicts(topics, {}, Reader(topics).read(page, links=False))
