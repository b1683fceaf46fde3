import os

import pytest

from focuscrawl.errors import CrawlError
from focuscrawl.fetch.proxies import configured_proxies, goes_direct


@pytest.fixture
def setenv(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


def test_all_proxy_fills_in_for_a_scheme_that_has_none(setenv):
    setenv("all_proxy", "one.test:3128")
    setenv("HTTPS_PROXY", "https://two.test")
    found = {scheme: proxy.url for scheme, (proxy,) in configured_proxies().items()}
    assert found == {"http": "http://one.test:3128", "https": "https://two.test:443"}


def test_an_unknown_kind_of_proxy_is_refused_without_showing_its_password(setenv):
    setenv("all_proxy", "ftp://ann:s3cret@one.test")
    with pytest.raises(CrawlError, match="all_proxy") as caught:
        configured_proxies()
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("entries", "host", "direct"),
    [
        ("*", "a.test", True),
        ("b.test, a.test", "www.a.test:8080", True),
        ("a.test", "data.test", False),
        ("a.test:8080", "a.test:8081", False),
        ("a.test,192.0.2.0/25", "192.0.2.7", True),
        ("192.0.2.0/25", "192.0.2.200", False),
        ("::1", "[::1]:8080", True),
    ],
)
def test_no_proxy(setenv, entries, host, direct):
    setenv("no_proxy", entries)
    assert goes_direct(f"http://{host}/") is direct
