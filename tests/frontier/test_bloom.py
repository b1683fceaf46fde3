from contextlib import closing

import pytest

from focuscrawl.core.frontier import Candidate, Outcome, State
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.bloom import FinishedUrls
from support.frontiers import SqliteHarness, url


@pytest.fixture
def path(tmp_path):
    return tmp_path / "finished.bloom"


@pytest.fixture
def rig(path):
    """Three URLs are finished, and the filter has room for four."""
    with closing(SqliteHarness(folded=FinishedUrls(path, 4, 1e-6))) as harness:
        harness.add("a/1", "a/2", "a/3")
        harness.drain()
        yield harness


def rows(rig):
    return [name for (name,) in rig.db.execute("SELECT url FROM urls")]


def restart(rig, path):
    rig.folded = FinishedUrls(path, 999, 0.5)
    rig.reopen()


def test_folded_urls_lose_their_rows_and_stay_known(rig, path):
    rig.add("a/due")
    rig.finish(rig.one(), Outcome(State.WAITING, due_in=7200))
    rig.add("a/queued")
    rig.folded.fold(rig.db)
    assert rows(rig) == [url("a/due"), url("a/queued")]
    restart(rig, path)
    rig.add("a/1", "a/new")
    assert rig.drain() == ["a/due", "a/queued", "a/new"]
    assert "3 of 4 URLs, error rate 1e-06" in str(rig.folded)


def test_a_crash_between_save_and_commit_forgets_nothing_and_counts_once(rig, path):
    rig.db.execute("BEGIN")
    rig.folded.fold(rig.db)
    rig.db.execute("ROLLBACK")
    restart(rig, path)
    for _ in range(3):
        rig.folded.fold(rig.db)
    assert rows(rig) == []
    assert "3 of 4" in str(rig.folded)


def test_a_full_filter_leaves_further_urls_exact(rig, path, caplog):
    rig.add("a/4", "a/5")
    rig.drain()
    for _ in range(2):
        rig.folded.fold(rig.db)
    assert rows(rig) == [url("a/5")]
    assert caplog.text.count("It is full") == 1
    restart(rig, path)
    rig.add("a/4", "a/5")
    assert rig.drain() == []


def test_a_full_filter_has_its_stated_error_rate_and_size(rig, path):
    rig.add(*(f"a/{number}" for number in range(5000)))
    rig.db.execute(f"UPDATE urls SET state = {State.DONE}")
    bloom = FinishedUrls(path, 5000, 0.01)
    bloom.fold(rig.db)
    assert all(url_key(url(f"a/{number}")) in bloom for number in range(5000))
    errors = sum(url_key(url(f"b/{number}")) in bloom for number in range(20_000))
    assert 0.005 < errors / 20_000 < 0.013
    assert path.stat().st_size / 5000 < 1.25


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-3],
        lambda data: bytes(len(data)),
        lambda data: data[:-6] + bytes([data[-6] ^ 1]) + data[-5:],
    ],
)
def test_a_damaged_file_is_refused(rig, path, damage):
    rig.folded.fold(rig.db)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CrawlError, match="damaged"):
        restart(rig, path)


def test_a_folded_url_can_be_reopened_and_does_not_count_again(rig):
    rig.folded.fold(rig.db)
    rig.frontier.reopen([Candidate(url("a/2"), 1), Candidate(url("a/unknown"), 1)])
    assert rig.drain() == ["a/2"]
    assert rig.stats().pages == 3
    assert dict(rig.db.execute("SELECT state, urls FROM tally WHERE urls")) == {State.DONE: 3}
