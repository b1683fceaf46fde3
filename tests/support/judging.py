"""Verdicts as the first page of a crawl gets them, before anything is learnt."""

from focuscrawl.relevance.pages.training import first_verdicts
from focuscrawl.relevance.reader import TopicReader


def judge(page, *topics):
    return first_verdicts(topics, {}, TopicReader(topics).read(page, links=False))
