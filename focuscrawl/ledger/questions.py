"""Chooses the stored pages whose label would teach a topic most. It only reads the folder."""

import sqlite3
from itertools import islice
from typing import NamedTuple

import numpy as np

from focuscrawl.ledger.sampling import Sampler
from focuscrawl.store import texts
from focuscrawl.store.pages import SURPLUS, page_by_id
from focuscrawl.store.status import saved_options

_EXCERPT = 300  # characters


class Question(NamedTuple):
    url: str
    topic: str
    title: str
    excerpt: str
    kept: bool
    score: float
    threshold: float
    reason: str


def questions(
    db: sqlite3.Connection, name: str, count: int, skipped: frozenset[str]
) -> list[Question]:
    """Return up to `count` pages, the most telling first. None has a URL that is in `skipped`."""
    sampler = Sampler(db, saved_options(db))
    (sample,) = sampler.draw([topic for topic in sampler.topics if topic.name == name])
    fitted = sampler.fit(sample)
    ids = {member.digest: member.page for member in sample.members}
    is_open = np.array(
        [it.outline.digest in ids and not it.match.veto for it in fitted.sample], bool
    )
    places = fitted.posterior.questions(is_open, sample.topic.least_score)
    pages = (page_by_id(db, ids[fitted.sample[at].outline.digest]) for at in places)
    asked = (
        Question(
            page.url,
            name,
            page.title,
            " ".join((texts.text_of(db, page.id) or "")[: 2 * _EXCERPT].split())[:_EXCERPT],
            page.kept and page.verdicts[name].kept,
            *page.verdicts[name][:3],
        )
        for page in pages
        if page.dropped in (None, SURPLUS) and name in page.verdicts and page.url not in skipped
    )
    return list(islice(asked, count))
