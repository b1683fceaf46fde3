"""A control node's desk and a worker's, turn by turn in this process. Nothing is fetched."""

import json
from contextlib import ExitStack

import pytest
from scrapy.settings import Settings

from focuscrawl.cluster import opening
from focuscrawl.cluster.control import ControlDesk
from focuscrawl.cluster.orders import order
from focuscrawl.config.given import read_given
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import Candidate
from focuscrawl.frontier.redis.messages import RunState
from focuscrawl.frontier.redis.rebuild import Rebuild
from focuscrawl.runtime.desk import Added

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
            given = read_given(own | {"seeds": SEED, "robots": "ignore", "delay": "0"} | more)
            desk = opening.open_control(Settings(), "topic_spider", given, {}, lambda: False)
            running.callback(desk.client.close)
            running.callback(desk._ledger.close)
            desk.begin()
            return desk

        yield start


@pytest.fixture
def worker(server):
    return lambda **values: opening.open_worker(
        typed(**values), {"redis": server.url}, lambda: False
    )


def test_a_request_that_a_workers_component_makes_outlives_a_rebuild(control, worker):
    control(per_host="2").turn([], True)
    desk = worker()
    desk.turn([Added([Candidate(SEED + "asked", 1.0)])], False)
    control().turn([], True)
    assert sorted(lease.url for lease in worker().turn([], True).leases) == [SEED, SEED + "asked"]


def test_a_worker_obeys_or_refuses_each_setting_that_is_an_option(control, worker):
    control(concurrency="9").turn([], True)
    assert worker().plan.options.concurrency == 9
    assert worker(CONCURRENT_REQUESTS=2).plan.options.concurrency == 2
    with pytest.raises(CrawlError, match="a worker takes DOWNLOAD_DELAY from the control node"):
        worker(DOWNLOAD_DELAY=3)
    with pytest.raises(CrawlError, match="a worker takes --delay from the control node"):
        opening.open_worker(Settings(), {"delay": 3.0}, lambda: False)
    both = typed(DOWNLOAD_DELAY=3, CONCURRENT_REQUESTS=2, USER_AGENT="ours")
    assert opening._for_the_crew(both, None) == {"USER_AGENT": "ours"}


def test_only_local_workers_run_the_control_nodes_browser(control, worker):
    desk = control(browser="/opt/chromium")
    desk.turn([], True)
    assert worker().plan.options.browser is None
    settings = json.loads(desk._crew._environment["FOCUSCRAWL_CREW"])["settings"]
    assert worker(**settings).plan.options.browser == "/opt/chromium"


@pytest.mark.parametrize(("owner", "step"), [(ControlDesk, "_settle"), (Rebuild, "load_tables")])
def test_a_stop_is_heard_during_a_restart(control, server, monkeypatch, owner, step):
    control().turn([], True)
    usual = getattr(owner, step)

    def after_the_order(*arguments):
        monkeypatch.undo()
        order(server.url, None, "stop")
        usual(*arguments)

    monkeypatch.setattr(owner, step, after_the_order)
    desk = control()
    assert desk.turn([], True).cut_short == "stopped"
    assert "Other workers" not in desk.end("stopped")
    assert not desk.client.keys("*:urls")


def test_a_stop_ends_the_workers_of_a_crawl_that_is_left_half_built(control, worker, server):
    desk = control()
    desk.turn([], True)
    waiting = worker()
    Rebuild(desk.client, desk._shared._script, None).begin()
    assert waiting.turn([], True).cut_short is None
    order(server.url, None, "stop")
    assert waiting.turn([], True).cut_short == RunState.STOPPED


def test_a_stop_that_cannot_reach_redis_says_that_the_workers_go_on(control, server):
    desk = control()
    desk.turn([], True)
    server.kill()
    desk._steward.order("stop")
    assert desk.turn([], True).cut_short == "stopped"
    assert "Other workers go on" in desk.end("stopped")
