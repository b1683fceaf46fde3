"""A control node's backend and a worker's, sync by sync in this process. Nothing is fetched."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from scrapy.settings import Settings

from focuscrawl.addon import cluster
from focuscrawl.addon.options import Wanted, options_in_settings
from focuscrawl.addon.orders import order
from focuscrawl.config.options import Options
from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.frontier import Candidate, Outcome, Release, Released, State
from focuscrawl.core.reasons import Code, Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis import control as redis_control
from focuscrawl.frontier.redis.messages import RunState
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.node.analysers.extractor import Extractor, ExtractorConfig, Task
from focuscrawl.node.backend import Added, Completed
from focuscrawl.node.cluster.codec import encode_proposal
from focuscrawl.node.cluster.control import ControlBackend
from focuscrawl.spiders.topic_spider import TopicSpider
from focuscrawl.storage.fetched import FetchedPage
from support.web import HTML, page

SEED = "http://127.0.0.1:9/"


def typed(**values):
    settings = Settings()
    settings.setdict(values, "cmdline")
    return settings


@pytest.fixture
def control(server, tmp_path):
    """Return a function that starts the control node, after an interrupt of the last one."""
    with ExitStack() as running:

        def start(**more):
            running.close()
            own = {"out": str(tmp_path / "out"), "redis": server.url, "name": "x", "workers": "0"}
            given = read_overrides(own | {"seeds": SEED, "robots": "ignore", "delay": "0"} | more)
            backend = cluster.open_control(
                Settings(), TopicSpider, Wanted(given, {}, True), server.client()
            )
            running.callback(backend.client.close)
            running.callback(backend._writer.close)
            backend.begin()
            return backend

        yield start


@pytest.fixture
def worker(server):
    def start(**values):
        settings = typed(**values)
        cluster.refuse_shared_options(settings, {})
        overrides = {"redis": server.url} | options_in_settings(settings).typed
        return cluster.open_worker(settings, Wanted(overrides, {}, True), lambda: False)

    return start


def test_a_request_that_a_workers_component_makes_outlives_a_rebuild(control, worker):
    control(per_host="2").sync([], True)
    backend = worker()
    backend.sync([Added([Candidate(SEED + "asked", 1.0)])], False)
    control().sync([], True)
    assert sorted(lease.url for lease in worker().sync([], True).leases) == [SEED, SEED + "asked"]


def hand_in(backend, lease, links):
    """Complete a lease with a page, whose links all have the first guess 0.9."""
    config, body = backend.config, page("Tea is a drink. " * 30, links).body.encode()
    found = Extractor(ExtractorConfig.of(config.options, config.topics))(
        Task(body, lease.url, HTML)
    )
    guesses = tuple(Candidate(it.url, 0.9, 1, lane="topic") for it in found.page.links)
    record = FetchedPage(found.page, datetime.now(UTC), found.reading)
    outcome = Outcome(State.DONE, links=guesses, is_page=True)
    backend.sync([Released(lease, Release(0.0)), Completed(lease, outcome, record)], False)


def test_a_link_that_the_model_has_placed_is_not_raised_again(control, worker):
    node = control(keywords="tea", seeds=f"{SEED},{SEED}second", per_host="2")
    node.sync([], True)
    backend = worker()
    first, second = backend.sync([], True).leases
    hand_in(backend, first, ["/old"])
    node.sync([], True)
    placed = find_url(node._writer.db, url_key(SEED + "old")).priority
    hand_in(backend, second, ["/old", "/new"])
    in_redis = {lease.url: lease.priority for lease in worker().sync([], True).leases}
    assert in_redis == {SEED + "old": placed, SEED + "new": 0.9} and placed != 0.9


@pytest.mark.parametrize(("denied", "queued"), [(None, "/b"), ("/b", "/a")])
def test_a_workers_scope_stands_unless_it_has_changed_meanwhile(control, worker, denied, queued):
    node = control(deny="/a")
    node.sync([], True)
    backend, writer = worker(), node._writer
    assert backend.config.scope_digest == node.config.scope_digest
    hand_in(backend, *backend.sync([], True).leases, ["/a", "/b"])
    if denied:
        with writer.transaction():
            writer.edit(read_overrides({"deny": denied}))
    node.sync([], True)
    rows = {path: find_url(writer.db, url_key(SEED + path[1:])) for path in ("/a", "/b")}
    assert rows.pop(queued).state is State.QUEUED
    ((path, row),) = rows.items()
    assert (row.state, row.reason) == (State.OUT_OF_SCOPE, Reason(Code.DENIED, path))


def test_entries_that_are_malformed_or_crash_the_writer_are_passed(control, worker, caplog):
    backend = control(per_host="2")
    backend.sync([], True)
    stream = "focuscrawl:{x}:stream"
    backend.client.xadd(stream, {"proposed": "[[5]]", "more": "fields"})
    backend.client.xadd(stream, {"given_up": b"\xff"})
    backend.client.xadd(stream, {"proposed": encode_proposal([Candidate("no URL", 1.0)])})
    backend.client.xadd(stream, {"proposed": encode_proposal([Candidate(SEED + "good", 1.0)])})
    crashes = 0
    while backend.client.xlen(stream) and crashes < 9:
        try:
            control().sync([], True)
        except IndexError:
            crashes += 1
    assert 0 < crashes < 9 and "which cannot be applied" in caplog.text
    assert sorted(lease.url for lease in worker().sync([], True).leases) == [SEED, SEED + "good"]


def test_a_worker_obeys_or_refuses_each_setting_that_is_an_option(control, worker):
    control(concurrency="9").sync([], True)
    assert worker().config.options.concurrency == 9
    assert worker(CONCURRENT_REQUESTS=2).config.options.concurrency == 2
    with pytest.raises(CrawlError, match="a worker takes DOWNLOAD_DELAY from the control node"):
        worker(DOWNLOAD_DELAY=3)
    with pytest.raises(CrawlError, match="a worker takes --delay from the control node"):
        cluster.refuse_shared_options(Settings(), {"delay": 3.0})
    both = typed(DOWNLOAD_DELAY=3, CONCURRENT_REQUESTS=2, USER_AGENT="ours")
    assert cluster._for_local_workers(both, Options()) == {"USER_AGENT": "ours"}


def test_only_local_workers_run_the_control_nodes_browser(control, worker):
    backend = control(browser="/opt/chromium")
    backend.sync([], True)
    assert worker().config.options.browser is None
    settings = json.loads(backend._local_workers._environment["FOCUSCRAWL_LOCAL_WORKER"])[
        "settings"
    ]
    assert worker(**settings).config.options.browser == "/opt/chromium"


@pytest.mark.parametrize(
    ("owner", "step"), [(ControlBackend, "_settle"), (redis_control, "loading_ops")]
)
def test_a_stop_is_heard_during_a_restart(control, server, monkeypatch, owner, step):
    control().sync([], True)
    usual = getattr(owner, step)

    def after_the_order(*arguments):
        monkeypatch.undo()
        order(server.url, None, "stop")
        return usual(*arguments)

    monkeypatch.setattr(owner, step, after_the_order)
    backend = control()
    assert backend.sync([], True).cut_short == "stopped"
    assert "Other workers" not in backend.end("stopped")
    assert not backend.client.keys("*:urls")


def test_a_stop_ends_the_workers_of_a_crawl_that_is_left_half_built(control, worker, server):
    backend = control()
    backend.sync([], True)
    waiting = worker()
    backend._shared._begin_rebuild()
    assert waiting.sync([], True).cut_short is None
    order(server.url, None, "stop")
    assert waiting.sync([], True).cut_short == RunState.STOPPED


def test_a_stop_that_cannot_reach_redis_says_that_the_workers_go_on(control, server):
    backend = control()
    backend.sync([], True)
    server.kill()
    backend.command("stop")
    assert backend.sync([], True).cut_short == "stopped"
    assert "Other workers go on" in backend.end("stopped")
