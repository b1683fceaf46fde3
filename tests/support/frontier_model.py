"""The frontier contract in plain Python: slow, with no index or cache that could go stale."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace

from focuscrawl.core import frontier
from focuscrawl.core.frontier import (
    ALONE_AFTER,
    ASK_AGAIN,
    SUBRESOURCE_CLAIM,
    SUBRESOURCE_PATIENCE,
    Candidate,
    FrontierStats,
    Lease,
    State,
    SubresourceLease,
)
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, origin_of, url_key

SEND_MARGIN = 0.02
UNFINISHED = (State.QUEUED, State.REFUSED, State.OUT_OF_SCOPE)


@dataclass
class Url:
    url: str
    priority: float
    depth: int
    reason: Reason
    lane: str
    redirects: int
    state: State
    request: None  # tests/frontier/test_requests.py has those
    attempts: int = 0
    losses: int = 0
    due_at: float = math.inf
    memo: str | None = None
    counted: bool = False
    referrer: str | None = None


@dataclass
class Origin:
    next_at: float = 0.0
    failures: int = 0
    problem: Reason | None = None
    rules: str = ""
    crawl_delay: float = 0.0
    robots_until: float = 0.0
    robots_url: str | None = None
    redirects: int = 0


@dataclass
class Open:
    lease: Lease
    url: Url | None
    at: float
    stage: str = "leased"


class ModelFrontier:
    def __init__(self, limits, clock, is_shared=False):
        """A shared frontier leaves URLs that were never in scope, and memos, to the folder."""
        self.is_shared = is_shared
        self.limits, self.clock = limits, clock
        self.urls, self.open = {}, {}
        self.origins = defaultdict(Origin)
        self.host_at = defaultdict(float)
        self.strained = {}
        self.pages = Counter()
        self.tokens = count(1)

    def add(self, candidates, referrer=None):
        for new in candidates:
            if new.state is State.OUT_OF_SCOPE and self.is_shared:
                continue
            source = None if new.state is State.OUT_OF_SCOPE else referrer
            url = self.urls.setdefault(url_key(new.url), Url(*new, referrer=source))
            if url.state in (State.DONE, State.FAILED, State.REFUSED):
                continue
            admitted = url.state is State.OUT_OF_SCOPE
            raised = new.priority > url.priority and url.losses <= ALONE_AFTER
            if new.state is State.QUEUED and (admitted or raised):
                url.lane = new.lane
                url.priority = new.priority if url.losses <= ALONE_AFTER else url.priority
                url.reason = url.reason if url.state is State.WAITING else new.reason
                url.state = State.QUEUED if admitted else url.state
                url.referrer = source if admitted else url.referrer
                url.redirects = min(url.redirects, new.redirects)
            url.depth = min(url.depth, new.depth)

    def lease(self, count):
        self._retry(self.clock())
        given = []
        while len(given) < count and (url := self._next()):
            name = origin_of(url.url)
            origin, robots_url = self.origins[name], self._robots_url(name)
            if robots_url is None and url.losses >= ALONE_AFTER and self.open:
                break
            gap = self._gap(host_of(robots_url or name))
            facts = (next(self.tokens), robots_url or url.url, name, gap, origin.failures)
            if robots_url:
                lease = Lease(*facts, is_robots=True, redirects=origin.redirects)
            else:
                url.state = State.LEASED
                place = (url.priority, url.depth, url.lane, url.redirects, url.attempts, url.memo)
                place += (url.referrer,)
                lease = Lease(*facts, False, origin.rules if self.limits.robots else "", *place)
            self.open[lease.token] = Open(lease, None if robots_url else url, self.clock())
            given.append(lease)
        return given

    def _next(self):
        in_flight = [held for held in self.open.values() if held.url]
        spent = self.pages + Counter(held.lease.lane for held in in_flight)
        if any(held.url.losses >= ALONE_AFTER for held in in_flight):
            return None
        if self.limits.max_pages is not None and spent.total() >= self.limits.max_pages:
            return None
        ready = [url for url in self._in(State.QUEUED) if self._is_ready(url)]
        ready = self._within_budget(ready, spent)
        return min(
            (url for url in ready if not self._is_outranked(url)),
            key=lambda url: (bool(url.lane), spent[url.lane], url.lane, -url.priority),
            default=None,
        )

    def _within_budget(self, urls, spent):
        budgets = self.limits.lane_pages
        return [url for url in urls if spent[url.lane] < budgets.get(url.lane, math.inf)]

    def _in(self, *states):
        return [url for url in self.urls.values() if url.state in states]

    def _robots_url(self, name):
        origin = self.origins[name]
        if self.limits.robots and origin.robots_until <= self.clock():
            return origin.robots_url or f"{name}/robots.txt"
        return None

    def _gap(self, host):
        asked = [it.crawl_delay for name, it in self.origins.items() if host_of(name) == host]
        return max([self.limits.delay_of(host), *(asked if self.limits.robots else ())])

    def _turn(self, url):
        """Return the host to ask, its open leases, and the seconds until it may be asked."""
        name = origin_of(url.url)
        host = host_of(self._robots_url(name) or name)
        leases = [held for held in self.open.values() if host_of(held.lease.url) == host]
        return host, leases, max(self.origins[name].next_at, self.host_at[host]) - self.clock()

    def _is_ready(self, url):
        host, leases, wait = self._turn(url)
        return wait <= 0 and self._has_place(origin_of(url.url), host, leases)

    def _has_place(self, origin, host, leases):
        places = 1 if self.strained.get(host) else self.limits.per_host
        return (
            sum(held.stage != "released" for held in leases) < places
            and not any(held.stage == "leased" and held.lease.gap for held in leases)
            and not any(not held.url and held.lease.origin == origin for held in leases)
        )

    def _is_outranked(self, url):
        patience = self.limits.patience
        for other in self._in(State.QUEUED):
            if other.lane == url.lane and self.limits.floor * other.priority > max(url.priority, 0):
                host, leases, wait = self._turn(other)
                origin = self.origins[origin_of(other.url)]
                hung = wait <= 0 and any(held.at <= self.clock() - patience for held in leases)
                unwell = origin.problem or self.strained.get(host) or hung
                if not unwell and max(wait, origin.crawl_delay) <= patience:
                    return True
        return False

    def _hold(self, url, seconds):
        self.host_at[host_of(url)] = max(self.host_at[host_of(url)], self.clock() + seconds)

    def _retry(self, due_by):
        for url in self._in(State.WAITING):
            if url.due_at <= due_by:
                url.state = State.QUEUED

    def lease_subresource(self, url):
        name, origin = origin_of(url), self.origins[origin_of(url)]
        host, leases, wait = self._turn(SimpleNamespace(url=url))
        if wait > SUBRESOURCE_PATIENCE:
            return SubresourceLease()
        if not self._has_place(name, host, leases):
            self._hold(f"http://{host}", SUBRESOURCE_CLAIM)
            return ASK_AGAIN
        robots_url, token = self._robots_url(name), next(self.tokens)
        facts = (self._gap(host), origin.failures, bool(robots_url), origin.rules)
        lease = Lease(token, robots_url or url, name, *facts, is_subresource=True)
        self.open[token] = Open(lease, None, self.clock())
        return SubresourceLease(lease, max(wait, 0))

    def held(self):
        return len(self.open)

    def sent(self, lease):
        if (held := self.open.get(lease.token)) and held.stage == "leased":
            held.stage = "sent"
            self._hold(lease.url, lease.gap + SEND_MARGIN)

    def release(self, lease, release):
        if (held := self.open.get(lease.token)) and held.stage != "released":
            held.stage = "released"
            self._hold(lease.url, release.wait)
            if release.failures is not None:
                self.strained[host_of(lease.url)] = release.strained
                origin = self.origins[lease.origin]
                origin.failures, origin.problem = release.failures, release.problem
                origin.next_at = self.clock() + release.origin_wait

    def complete(self, lease, outcome):
        if not (held := self.open.pop(lease.token, None)):
            return False
        if held.stage != "released":
            self._hold(lease.url, lease.gap)
        if held.url:
            self._close(held.url, outcome)
        elif outcome.robots:
            self._learn(lease.origin, outcome.robots)
        if outcome.is_page and held.url and not held.url.counted:
            held.url.counted = True
            self.pages[lease.lane] += 1
        self.add(outcome.links, outcome.referrer_after(lease))
        return True

    def _close(self, url, outcome):
        url.state = outcome.state
        if outcome.state is not State.QUEUED:
            waiting = outcome.state is State.WAITING
            url.reason, url.losses = outcome.reason, 0
            url.attempts = url.attempts + 1 if waiting else 0
            url.due_at = self.clock() + (outcome.due_in or 0)
            url.url = outcome.spelling or url.url
            if not self.is_shared:
                url.memo = outcome.memo or url.memo

    def _learn(self, name, robots):
        origin = self.origins[name]
        origin.robots_url = robots.moved_to
        origin.redirects = origin.redirects + 1 if robots.moved_to else 0
        if not robots.moved_to:
            origin.rules, origin.crawl_delay = robots.rules, robots.crawl_delay
            origin.robots_until = self.clock() + robots.lifetime
            self._hold(name, robots.crawl_delay)

    def recover(self, crashed):
        for held in self.open.values():
            self._hold(held.lease.url, held.lease.gap)
            if url := held.url:
                url.losses += crashed
                url.state = State.QUEUED if url.losses < frontier.GIVE_UP_AFTER else State.FAILED
                url.priority = frontier.LAST_PRIORITY if url.losses > ALONE_AFTER else url.priority
        self.open.clear()
        if self.is_shared:  # only a worker is new; a new run would rebuild Redis from the folder
            return
        self._retry(math.inf)
        for origin in self.origins.values():
            if origin.problem:
                origin.next_at, origin.failures, origin.robots_url, origin.redirects = 0, 0, None, 0

    def unfinished(self):
        for url in self._in(*UNFINISHED):
            lane = frontier.FIRST_LANE if url.state is State.OUT_OF_SCOPE else url.lane
            facts = (url.priority, url.depth, url.reason, lane, url.redirects, url.state)
            yield Candidate(url.url, *facts)

    def revise(self, candidates):
        for new in candidates:
            if self.is_shared and url_key(new.url) not in self.urls:
                self.add([new])
            if (url := self.urls.get(url_key(new.url))) and url.state in UNFINISHED:
                url.priority = new.priority if url.losses <= ALONE_AFTER else url.priority
                url.lane, url.state, url.reason = new.lane, new.state, new.reason

    def rescore(self, scores):
        for new in scores:
            if (url := self.urls.get(url_key(new.url))) and url.state is State.QUEUED:
                url.priority = new.priority if url.losses <= ALONE_AFTER else url.priority
                url.lane, url.reason = new.lane, new.reason

    def reopen(self, candidates):
        for new in candidates:
            url = self.urls.get(url_key(new.url))
            if url and State.WAITING <= url.state <= State.REFUSED:
                url.state, url.priority = State.QUEUED, new.priority
                url.lane, url.reason, url.losses = new.lane, new.reason, 0

    def snooze(self, snoozes):
        for name, wait, problem, rereads in snoozes:
            origin = self.origins[name]
            origin.next_at, origin.problem = self.clock() + wait, problem or origin.problem
            origin.robots_until = 0.0 if rereads else origin.robots_until

    def stats(self):
        queued = self._within_budget(self._in(State.QUEUED), self.pages)
        waiting = self._within_budget(self._in(State.WAITING), self.pages)
        waits = [wait for url in queued if (wait := self._turn(url)[2]) > 0]
        waits += [max(url.due_at - self.clock(), 0) for url in waiting]
        wakes_in = min((wait for wait in waits if wait <= frontier.HORIZON), default=None)
        ready = any(map(self._is_ready, queued))
        counts = (self.pages.total(), len(self._in(State.QUEUED)), len(self.open))
        return FrontierStats(*counts, ready, wakes_in, dict(self.pages))
