"""Verdicts as the first page of a crawl gets them, before anything is learnt."""

from focuscrawl.learn.page_model import PageModel
from focuscrawl.learn.topic_model import verdict_of
from focuscrawl.topics.reading import Reader


def judge(page, *topics):
    reading = Reader(topics).read(page, links=False)
    verdicts = {}
    for topic in topics:
        match = reading.matches[topic.name]
        verdicts[topic.name] = verdict_of(topic, match, PageModel().opinion(reading.outline, match))
    return verdicts
