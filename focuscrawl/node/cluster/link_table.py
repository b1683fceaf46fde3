"""A report's links as columns, in which each URL stands once.

A page has a hundred links or so, and each is both a `Link` and a `Candidate`. Most of them share
their context, depth, lane and reason with many others.
"""

from collections.abc import Sequence
from functools import partial
from operator import add
from typing import NamedTuple, Self

from focuscrawl.core.frontier import Candidate, State
from focuscrawl.core.page import Link, as_link
from focuscrawl.core.reasons import Reason

_as_candidate = partial(tuple.__new__, Candidate)


class LinkTable(NamedTuple):
    """The links of a page, and the candidates of its outcome."""

    urls: list[str]  # those of the page's links, and then any that only a candidate has
    # For each link
    anchors: list[str]
    context_at: list[int]
    in_main_text: list[bool]
    # For each candidate
    url_at: list[int]
    priorities: list[float]
    rest_at: list[int]
    # What they share
    contexts: list[str]
    rests: list[tuple[int, str, str, int, State, str | None]]  # a candidate's other fields

    @classmethod
    def of(cls, links: Sequence[Link], candidates: Sequence[Candidate]) -> Self:
        urls = [link.url for link in links]
        urls += {it.url for it in candidates}.difference(urls)
        place = {url: at for at, url in enumerate(urls)}
        contexts: dict[str, int] = {}
        context_at = [contexts.setdefault(link.context, len(contexts)) for link in links]
        rests: dict[tuple[int, str, str, int, State, str | None], int] = {}
        rest_at = [
            rests.setdefault((depth, reason.stored, lane, redirects, state, request), len(rests))
            for _, _, depth, reason, lane, redirects, state, request in candidates
        ]
        return cls(
            urls,
            [link.anchor for link in links],
            context_at,
            [link.in_main_text for link in links],
            [place[it.url] for it in candidates],
            [it.priority for it in candidates],
            rest_at,
            list(contexts),
            list(rests),
        )

    def links(self) -> tuple[Link, ...]:
        contexts = map(self.contexts.__getitem__, self.context_at)
        urls = self.urls[: len(self.anchors)]
        rows = zip(urls, self.anchors, contexts, self.in_main_text, strict=True)
        return tuple(map(as_link, rows))

    def candidates(self) -> tuple[Candidate, ...]:
        rests = [(depth, Reason.load(reason), *more) for depth, reason, *more in self.rests]
        heads = zip(map(self.urls.__getitem__, self.url_at), self.priorities, strict=True)
        return tuple(map(_as_candidate, map(add, heads, map(rests.__getitem__, self.rest_at))))
