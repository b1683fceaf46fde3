"""The best-first strategy: guess a link's worth from its page, its anchor and its context."""

from typing import NamedTuple

from focuscrawl.pages.model import Page
from focuscrawl.topics.model import Verdict
from focuscrawl.topics.relevance import Reading, to_score

PARENT_WEIGHT = 0.5
ANCHOR_WEIGHT = 0.25
CONTEXT_WEIGHT = 0.25
# What a link inherits from its page and context when its anchor says nothing, as "next" does.
LEAST_SHARE = 0.2


class RankedLink(NamedTuple):
    url: str
    score: float  # 0..1
    topic: str  # the one that likes the link best; empty in a crawl with no topic
    reason: str


def rank_links(page: Page, reading: Reading, verdicts: dict[str, Verdict]) -> list[RankedLink]:
    """Score each of the page's links, in order."""
    if not verdicts:
        return [RankedLink(link.url, 0.0, "", "no topic") for link in page.links]
    closeness = reading.closeness or [0.0] * len(page.links)
    # A link that mentions no keyword does best under the topic that likes its page best.
    best = max(verdicts, key=lambda name: verdicts[name].score)
    parent = verdicts[best].score
    plain_reason = _reason(parent, 0.0, 0.0)
    shares = [LEAST_SHARE + (1 - LEAST_SHARE) * close for close in closeness]
    ranked = [
        RankedLink(link.url, share * PARENT_WEIGHT * parent, best, _shared(plain_reason, share))
        for link, share in zip(page.links, shares, strict=True)
    ]
    for name, verdict in verdicts.items():
        for position, match in reading.links.get(name, {}).items():
            anchor, context = to_score(match.anchor), to_score(match.context)
            inherited = PARENT_WEIGHT * verdict.score + CONTEXT_WEIGHT * context
            score = ANCHOR_WEIGHT * anchor + shares[position] * inherited
            if score > ranked[position].score:
                reason = _shared(_reason(verdict.score, anchor, context), shares[position])
                ranked[position] = RankedLink(ranked[position].url, score, name, reason)
    return ranked


def _reason(parent: float, anchor: float, context: float) -> str:
    return f"parent {parent:.2f}, anchor {anchor:.2f}, context {context:.2f}"


def _shared(reason: str, share: float) -> str:
    return f"{reason}, share {share:.2f}"
