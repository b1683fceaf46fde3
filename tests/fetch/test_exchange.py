from ipaddress import ip_address

import pytest

from focuscrawl.config.chromium import find_chromium
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.browser.exchange import may_reach
from focuscrawl.fetch.browser.polls import PollDetector

PUBLIC, PRIVATE = ip_address("93.184.216.34"), ip_address("10.0.0.1")


def test_only_a_private_page_may_reach_a_private_address():
    assert [may_reach(page, PRIVATE) for page in (PRIVATE, PUBLIC, None)] == [True, False, False]
    assert may_reach(PRIVATE, PUBLIC)


def test_a_missing_browser_is_named(monkeypatch, tmp_path):
    with pytest.raises(CrawlError, match="no such program"):
        find_chromium(str(tmp_path / "absent"))
    monkeypatch.setattr("focuscrawl.config.chromium._NAMES", ("absent-browser",))
    with pytest.raises(CrawlError, match="--browser PATH"):
        find_chromium(None)


def test_requests_for_other_things_are_no_poll_until_time_is_up():
    polls, late = PollDetector(600), PollDetector(-1)
    for number in range(5):
        for each in (polls, late):
            each.note(f"http://a.test/stock?id={number}", None, b"0")
    assert not polls.is_idle("http://a.test/stock?id=5", None)
    assert [each.is_endless("http://a.test/stock?id=5") for each in (polls, late)] == [False, True]
