"""What the workers of a crawl have to know of it."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from focuscrawl.config.options import Options
from focuscrawl.core import lanes
from focuscrawl.core.frontier import Answer, Candidate, Lease, Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import LABELLED_YES, is_scored, priority_at
from focuscrawl.core.probes import is_probe
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.topic import Topic
from focuscrawl.core.urls import traps
from focuscrawl.core.urls.actions import command_in
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.core.urls.forgotten import ForgetRules, ForgottenUrls
from focuscrawl.core.urls.identity import is_plain
from focuscrawl.core.urls.scope import Scope
from focuscrawl.core.urls.searches import is_search
from focuscrawl.core.urls.shapes import shapes_of
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.relevance.pages.classifier import Classifier


@dataclass(frozen=True, eq=False)
class CrawlConfig:
    """The options in force, with what the writer has learnt since: classifiers and suppressions.

    It is replaced whole when anything in it changes. Only its classifiers are swapped in place.
    """

    options: Options
    topics: tuple[Topic, ...]  # those of `options`, with keywords for the ones that had none
    seed_hosts: frozenset[str]
    models: Mapping[str, Classifier] = field(default_factory=dict)
    closed: frozenset[str] = frozenset()  # the topics that fetch no more
    suppressions: frozenset[str] = frozenset()  # named as in `core.urls.traps`
    benched: frozenset[str] = frozenset()  # workers and proxies that fail where others succeed
    forgotten: ForgetRules = field(default_factory=dict)
    recrawl_pages: int | None = None  # the budget of this run, if it is a recrawl

    @property
    def waits_for_better(self) -> bool:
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

    @cached_property
    def scope_digest(self) -> int:
        """Two nodes that have the same one get the same from `scoped`."""
        options = self.options
        rules = (options.scope, options.allow, options.deny, options.max_depth, options.site)
        text = ascii((rules, sorted(self.forgotten.items())))
        return sum(map(zlib.crc32, map(str.encode, self.seed_hosts))) + zlib.crc32(text.encode())

    @cached_property
    def _forgotten(self) -> ForgottenUrls:
        return ForgottenUrls(self.forgotten)

    def why_forgotten(self, url: str) -> Reason | None:
        pattern = self._forgotten.pattern_of(url) if self.forgotten else None
        return Reason(Code.FORGOTTEN, pattern) if pattern else None

    def scoped(self, urls: Iterable[Candidate]) -> tuple[Candidate, ...]:
        """Mark the URLs that are out of scope, each with its rule."""
        return tuple(_refused(url, self._refusal(url)) for url in urls)

    def _refusal(self, url: Candidate) -> Reason | None:
        if url.state is State.OUT_OF_SCOPE:
            return None
        if self.forgotten and (why := self.why_forgotten(url.url)):
            return why
        is_attachment, is_request = url.lane == lanes.ATTACHMENTS, url.request is not None
        rule = self._scope.refusal(url.url, url.depth, url.redirects, is_attachment, is_request)
        rule = rule or (self.sites.refusal(url.url, directed=True) if self.options.site else None)
        return rule or self._command_refusal(url)

    def _command_refusal(self, url: Candidate) -> Reason | None:
        """A redirect, a sitemap or an attachment may lead to a logout as well as a link may."""
        is_seed = url.depth == 0 and not url.redirects
        sign = None if is_seed or url.request else command_in(url.url)
        if sign is None or self.sites.allows_by_name(url.url, sign):
            return None
        is_asked_for = has_code(url.reason, Code.RULE_LINK, Code.REQUESTED)
        return None if is_asked_for else Reason(Code.ACTION, sign)

    def denial(self, url: str) -> Reason | None:
        """Return the rule against a browser's request. Only what the user has denied is out."""
        return self._scope.denial(url) or self.sites.refusal(url, directed=True)

    def as_links(self, urls: Iterable[Candidate]) -> tuple[Candidate, ...]:
        """Mark those that the site files leave out, of URLs that none of their rules led to."""
        if not self.sites:
            return tuple(urls)
        return tuple(_refused(url, self.link_refusal(url.url)) for url in urls)

    def link_refusal(self, url: str) -> Reason | None:
        """With no topic, the site files alone say where the crawl goes."""
        sites = self.sites
        if rule := sites.refusal(url):
            return Reason(Code.UNASKED_BY_RULE, rule)
        if self.topics or not sites or sites.wants(url):
            return None
        is_beside_a_seed = not sites.covering(url) and host_of(url) in self.seed_hosts
        return None if is_beside_a_seed else Reason(Code.UNASKED)

    def suppression_of(self, lease: Lease) -> Outcome | None:
        """Return the outcome of a lease that is to be refused with no request."""
        if not (lease.is_robots or is_probe(lease.url)) and (why := self.why_forgotten(lease.url)):
            return Outcome(State.REFUSED, why, answer=Answer.SUPPRESSED)
        if lease.request or is_probe(lease.url):
            return None
        if is_search(lease.url):
            is_stated = self.sites.search(lease.url)
            return None if is_stated else Outcome(State.REFUSED, Reason(Code.SEARCH_REMOVED))
        if not is_plain(lease.url):  # a POST may change something, so no revisit repeats it
            return Outcome(State.REFUSED, Reason(Code.SENT_ONCE))
        is_seed = lease.depth == 0 and lease.priority == priority_at(0, self.options.order)
        is_asked_for = lease.is_robots or lease.priority >= LABELLED_YES or is_seed
        if not self.suppressions or is_asked_for or lease.lane == lanes.ATTACHMENTS:
            return None
        shapes = shapes_of(lease.url) if lease.lane != lanes.RECRAWL else ()
        for name in (traps.mirror_suppression(lease.url), *traps.budgets_of(lease.url), *shapes):
            if name in self.suppressions:
                return Outcome(State.REFUSED, traps.reason_for(name), answer=Answer.SUPPRESSED)
        return None


def _refused(url: Candidate, rule: Reason | None) -> Candidate:
    if rule is None or url.reason.code is Code.ACTION:  # which a wider scope is not to lift
        return url
    return url._replace(state=State.OUT_OF_SCOPE, reason=rule)
