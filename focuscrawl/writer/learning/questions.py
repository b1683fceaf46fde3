"""Chooses the stored pages whose label would teach a topic most. It only reads the folder."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from focuscrawl.core.reasons import Reason
from focuscrawl.storage import texts
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.pages import SURPLUS, page_by_id, shown_title
from focuscrawl.storage.view import Tables, dbs_of
from focuscrawl.writer.learning.sampling import Sampler

_EXCERPT = 300  # characters


class Question(NamedTuple):
    """A page for the user to label, with its present verdict."""

    url: str
    topic: str
    title: str
    excerpt: str
    kept: bool
    score: float
    threshold: float
    reason: Reason


def questions(crawl: Tables, name: str, count: int, skipped: frozenset[str]) -> list[Question]:
    """Return up to `count` pages, the most informative first. None has a URL in `skipped`."""
    dbs = dbs_of(crawl)
    sampler = Sampler(crawl, saved_options(dbs[0]))
    (sample,) = sampler.draw([topic for topic in sampler.topics if topic.name == name])
    fitted = sampler.fit(sample)
    ids = {member.digest: (dbs[member.shard], member.page) for member in sample.members}
    is_open = np.array(
        [it.outline.digest in ids and not it.match.veto for it in fitted.sample], bool
    )
    places = fitted.posterior.questions(is_open, sample.topic.least_score)
    found = (ids[fitted.sample[at].outline.digest] for at in places)
    pages = ((db, page_by_id(db, page_id)) for db, page_id in found)
    asked = (
        Question(
            page.url,
            name,
            shown_title(db, page.id),
            " ".join((texts.text_of(db, page.id) or "")[: 2 * _EXCERPT].split())[:_EXCERPT],
            page.kept and page.verdicts[name].kept,
            *page.verdicts[name][:3],
        )
        for db, page in pages
        if page.dropped in (None, SURPLUS) and name in page.verdicts and page.url not in skipped
    )
    return list(islice(asked, count))
