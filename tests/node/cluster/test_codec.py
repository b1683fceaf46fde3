"""What nodes send each other arrives as it was sent, or is refused."""

import math
import pickle
import zlib
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.capture import Capture
from focuscrawl.core.frontier import Candidate, Lease, Outcome, Release, Robots, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Verdict
from focuscrawl.errors import CrawlError
from focuscrawl.node.analysers.extractor import Extractor, ExtractorConfig, Task
from focuscrawl.node.cluster import codec
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.writer.placed import Triage
from focuscrawl.writer.preparing import prepare
from support.web import HTML, page

URL = "http://127.0.0.1/"
OPTIONS = Options(**read_overrides({"keywords": "tea,绿茶", "deny": "/cart"}))


@pytest.fixture(scope="module")
def report():
    body = page("Tea is 绿茶. " * 30, [("/tea", "Green tea"), "/other"]).body.encode()
    found = Extractor(ExtractorConfig.of(OPTIONS, OPTIONS.topics))(Task(body, URL, HTML))
    fields = {"huge": 2**70, "array": "I", "of": [1, None]}
    record = FetchedPage(
        found.page,
        datetime.now(UTC),
        found.reading,
        {"tea": Verdict(np.float64(0.7), 0.5, Reason(Code.NO_KEYWORD))},
        capture=Capture(URL, "HTTP/1.1", 200, ((b"Server", b"\xff"),), body, "127.0.0.1"),
        extracted={"records": [{"site": "shop", "name": "item", "fields": fields}]},
    )
    links = (Candidate(URL + "tea", 0.5), Candidate(URL + "other", 0.0, state=State.OUT_OF_SCOPE))
    outcome = Outcome(State.DONE, links=links, robots=Robots(lifetime=math.inf))
    return codec.Report(Lease(7, URL, URL[:-1], 1.0, 0), outcome, Release(1.0), record)


def sent(report):
    return codec.decode_report(codec.encode_report(report))


def test_a_report_and_a_proposal_arrive_whole(report):
    assert sent(report) == report
    assert sent(report).outcome.links[1].state is State.OUT_OF_SCOPE
    assert sent(bare := report._replace(release=None, record=None)) == bare
    links = report.outcome.links
    assert codec.decode_proposal(codec.encode_proposal(links)) == links


def test_a_prepared_page_and_links_of_every_kind_arrive_whole(report):
    record = prepare(report.record, "all")
    assert record.capture is None and record.prepared.warc and record.prepared.bands
    odd = Candidate(URL + "tea", -2.0, 3, Reason(Code.GUESS, 0.5, 0.0, 1.0), "tea", 1, request="{}")
    links = (odd, Candidate(URL + "feed", 0.3), *report.outcome.links)
    triage = Triage(2**40, {1: Reason(Code.DENIED, "/feed")}, 1)
    full = codec.Report(report.lease, replace(report.outcome, links=links), None, record, triage)
    assert sent(full) == full
    assert sent(full._replace(lease=replace(full.lease, memo="\udcff")))[1:] == full[1:]


def test_half_a_surrogate_pair_does_not_lose_a_report(report):
    def with_memo(memo):
        return report._replace(outcome=replace(report.outcome, memo=memo))

    assert sent(with_memo("a\udcff")) == with_memo("a?")


def test_a_worker_cannot_set_what_is_the_writers(report):
    forged = replace(report.record, place=("../x", 0), parts=(URL,), replayed=True, is_part=True)
    assert sent(report._replace(record=forged)) == report


def test_a_value_of_the_wrong_type_is_refused_by_name(report):
    with pytest.raises(CrawlError, match=r"a worker's report that cannot be read .*\.token"):
        sent(report._replace(lease=replace(report.lease, token="7")))
    with pytest.raises(CrawlError, match="records"):
        sent(report._replace(record=replace(report.record, extracted={"records": 3})))


@pytest.mark.parametrize(
    "decode", [codec.decode_report, codec.decode_proposal, codec.decode_config]
)
@pytest.mark.parametrize(
    "data",
    [b"", b"{}", pickle.dumps([URL]), msgpack.encode([[URL]]), b"\x91" * 100_000],
    ids=["empty", "json", "pickle", "too short", "too deep"],
)
def test_a_malformed_entry_is_refused(decode, data):
    for payload in (data, zlib.compress(data)):
        with pytest.raises(CrawlError, match="cannot be read"):
            decode(payload)


@given(st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=3))
def test_a_damaged_report_raises_no_other_error(report, where, damage):
    data = bytearray(zlib.decompress(codec.encode_report(report)))
    at = int(where * len(data))
    data[at : at + len(damage)] = damage
    with suppress(CrawlError):
        codec.decode_report(zlib.compress(data))


def test_a_config_is_read_only_by_its_own_version(monkeypatch):
    config = CrawlConfig(OPTIONS, OPTIONS.topics, frozenset("ab"), closed=frozenset("c"))
    data = codec.encode_config(config, "folder")
    read = codec.decode_config(data)
    assert (read.topics, read.options.deny) == (config.topics, OPTIONS.deny)
    assert (read.seed_hosts, read.closed, read.suppressions) == (
        config.seed_hosts,
        config.closed,
        config.suppressions,
    )

    monkeypatch.setattr(codec, "__version__", "99")
    assert codec.owner_of(data) == "folder"
    with pytest.raises(CrawlError, match=r"the control node runs focuscrawl .+, but this is 99"):
        codec.decode_config(data)
