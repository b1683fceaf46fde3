import pytest

from focuscrawl.config.overrides import read_overrides, to_json
from focuscrawl.node.controller import RunController
from focuscrawl.storage import inbox
from support.writers import DryCrawl


@pytest.mark.parametrize(
    ("edit", "is_rejected"),
    [({"render": "always"}, True), ({"site": "app.toml"}, True), ({"render": "never"}, False)],
)
def test_a_live_edit_cannot_ask_for_a_missing_browser(tmp_path, monkeypatch, edit, is_rejected):
    (tmp_path / "app.toml").write_text('name = "app"\nhosts = ["site.test"]\nrender = true')
    monkeypatch.chdir(tmp_path)
    crawl = DryCrawl(tmp_path, {}).open(browser=tmp_path / "no-chromium")
    before = crawl.writer.config.options
    command = inbox.send(crawl.writer.folder.inbox, "edit", to_json(read_overrides(edit)))
    with RunController(crawl.writer).transaction(durable=False):
        pass
    assert ("no such program" in inbox.why_rejected(command)) is is_rejected
    assert (crawl.writer.config.options == before) is is_rejected
    crawl.close()
