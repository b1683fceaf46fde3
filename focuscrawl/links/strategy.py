"""The best-first strategy: guess a link's worth from its page, its anchor and its context."""

from typing import NamedTuple

from focuscrawl.pages.model import Page
from focuscrawl.topics.model import Verdict
from focuscrawl.topics.relevance import LinkMatch, Reading, to_score

PARENT_WEIGHT = 0.4
ANCHOR_WEIGHT = 0.4
CONTEXT_WEIGHT = 0.2

_NO_KEYWORD = LinkMatch(0.0, 0.0)


class RankedLink(NamedTuple):
    url: str
    score: float  # 0..1
    topic: str  # the one that likes the link best; empty in a crawl with no topic
    reason: str


def rank_links(page: Page, reading: Reading, verdicts: dict[str, Verdict]) -> list[RankedLink]:
    """Score each of the page's links, in order."""
    if not verdicts:
        return [RankedLink(link.url, 0.0, "", "no topic") for link in page.links]
    # Most links mention no keyword, and so share one rank.
    best = max(verdicts, key=lambda name: verdicts[name].score)
    plain = _rank("", best, verdicts[best].score, _NO_KEYWORD)
    ranked = [RankedLink(link.url, plain.score, best, plain.reason) for link in page.links]
    for name, verdict in verdicts.items():
        for position, match in reading.links.get(name, {}).items():
            rank = _rank(ranked[position].url, name, verdict.score, match)
            if rank.score > ranked[position].score:
                ranked[position] = rank
    return ranked


def _rank(url: str, topic: str, parent: float, match: LinkMatch) -> RankedLink:
    anchor, context = to_score(match.anchor), to_score(match.context)
    score = PARENT_WEIGHT * parent + ANCHOR_WEIGHT * anchor + CONTEXT_WEIGHT * context
    reason = f"parent {parent:.2f}, anchor {anchor:.2f}, context {context:.2f}"
    return RankedLink(url, score, topic, reason)
