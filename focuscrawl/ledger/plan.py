"""What the workers of a crawl have to know of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from focuscrawl.config.options import Options
from focuscrawl.frontier.contract import Answer, Candidate, Lease, Outcome, State
from focuscrawl.links import lanes, traps
from focuscrawl.links.order import LABELLED_YES, is_scored, priority_at
from focuscrawl.links.scope import Scope
from focuscrawl.pages.urls import host_of
from focuscrawl.relevance.judge import Judge
from focuscrawl.sites.lookup import Sites
from focuscrawl.topics.model import Topic

UNASKED = "no site file asks for it"  # how the reasons of `Plan.link_refusal` begin


@dataclass(frozen=True, eq=False)
class Plan:
    """It is replaced whole when anything in it changes. Only its judges are swapped in place."""

    options: Options
    topics: tuple[Topic, ...]  # those of `options`, with keywords for the ones that had none
    seed_hosts: frozenset[str]
    models: Mapping[str, Judge] = field(default_factory=dict)
    closed: frozenset[str] = frozenset()  # the topics that fetch no more
    holds: frozenset[str] = frozenset()  # the spent budgets and the mirrors, as in `links.traps`
    recrawl_pages: int | None = None  # the budget of this run, if it is a recrawl

    @property
    def is_choosy(self) -> bool:
        """Whether to wait for a better URL. That pays when pages, not time, are what runs out."""
        budgets = (self.options.max_pages, *(topic.max_pages for topic in self.topics))
        return is_scored(self.options.order) and any(most is not None for most in budgets)

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.options.site)

    @cached_property
    def _scope(self) -> Scope:
        return Scope(
            self.seed_hosts,
            seeds_only=self.options.scope == "seeds",
            allow=self.options.allow,
            deny=self.options.deny,
            max_depth=self.options.max_depth,
        )

    def scoped(self, urls: Iterable[Candidate]) -> tuple[Candidate, ...]:
        """Mark the URLs that are out of scope, each with its rule."""
        return tuple(_refused(url, self._refusal(url)) for url in urls)

    def _refusal(self, url: Candidate) -> str | None:
        if url.state is State.OUT_OF_SCOPE:
            return None
        rule = self._scope.refusal(url.url, url.depth, url.redirects, url.lane == lanes.ATTACHMENTS)
        return rule or (self.sites.refusal(url.url, directed=True) if self.options.site else None)

    def denial(self, url: str) -> str | None:
        """Return the rule against a browser's request. Only what the user has denied is out."""
        return self._scope.denial(url) or self.sites.refusal(url, directed=True)

    def as_links(self, urls: Iterable[Candidate]) -> tuple[Candidate, ...]:
        """Mark those that the site files leave out, of URLs that none of their rules led to."""
        if not self.sites:
            return tuple(urls)
        return tuple(_refused(url, self.link_refusal(url.url)) for url in urls)

    def link_refusal(self, url: str) -> str | None:
        """With no topic, the site files alone say where the crawl goes."""
        sites = self.sites
        if rule := sites.refusal(url):
            return f"{UNASKED}: it {rule}"
        if self.topics or not sites or sites.wants(url):
            return None
        is_beside_a_seed = not sites.covering(url) and host_of(url) in self.seed_hosts
        return None if is_beside_a_seed else UNASKED

    def _is_seed(self, lease: Lease) -> bool:
        return lease.depth == 0 and lease.priority == priority_at(0, self.options.order)

    def hold_on(self, lease: Lease) -> Outcome | None:
        """Return the outcome of a lease that is to be turned away with no request."""
        is_asked_for = lease.is_robots or lease.priority >= LABELLED_YES or self._is_seed(lease)
        if not self.holds or is_asked_for or lease.lane == lanes.ATTACHMENTS:
            return None
        for name in (traps.mirror_hold(lease.url), *traps.budgets_of(lease.url)):
            if name in self.holds:
                return Outcome(State.REFUSED, traps.reason_for(name), answer=Answer.HELD)
        return None


def _refused(url: Candidate, rule: str | None) -> Candidate:
    return url._replace(state=State.OUT_OF_SCOPE, reason=rule) if rule else url
