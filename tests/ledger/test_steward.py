import pytest

from focuscrawl.config.given import read_given, to_json
from focuscrawl.ledger.steward import Steward
from focuscrawl.store import inbox
from support.ledgers import DryCrawl


@pytest.mark.parametrize(
    ("edit", "is_rejected"),
    [({"render": "always"}, True), ({"site": "app.toml"}, True), ({"render": "never"}, False)],
)
def test_a_live_edit_cannot_ask_for_a_missing_browser(tmp_path, monkeypatch, edit, is_rejected):
    (tmp_path / "app.toml").write_text('name = "app"\nhosts = ["site.test"]\nrender = true')
    monkeypatch.chdir(tmp_path)
    crawl = DryCrawl(tmp_path, {}).open(browser=tmp_path / "no-chromium")
    before = crawl.ledger.plan.options
    command = inbox.send(crawl.ledger.folder.inbox, "edit", to_json(read_given(edit)))
    with Steward(crawl.ledger).turn(durable=False):
        pass
    assert ("no such program" in inbox.why_rejected(command)) is is_rejected
    assert (crawl.ledger.plan.options == before) is is_rejected
    crawl.close()
