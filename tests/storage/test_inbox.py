import pytest

from focuscrawl.storage import inbox


def test_commands_wait_in_order_even_within_one_clock_tick(tmp_path, monkeypatch):
    monkeypatch.setattr(inbox.time, "time_ns", lambda: 1)
    sent = [{"max_pages": number, "deny": ["政策"]} for number in range(12)]
    for arguments in sent:
        inbox.send(tmp_path, "edit", arguments)
    for _ in range(2):
        assert [command.arguments for command in inbox.waiting(tmp_path)] == sent


def test_a_half_written_command_is_left_alone(tmp_path):
    (tmp_path / "1.draft").write_text('{"comm')
    assert inbox.waiting(tmp_path) == []
    assert (tmp_path / "1.draft").exists()


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"command": "stop"}', None])
def test_what_is_no_command_is_set_aside(tmp_path, content, caplog):
    bad = tmp_path / "0.json"
    if content is None:
        bad.mkdir()
    else:
        bad.write_bytes(content)
    good = inbox.send(tmp_path, "pause")
    assert inbox.waiting(tmp_path) == [(good, "pause", {})]
    assert inbox.was_rejected(bad)
    assert inbox.why_rejected(bad) in caplog.text
    assert not inbox.was_rejected(good)
    assert "0.rejected" in caplog.text


def test_a_new_run_drops_old_orders_and_keeps_edits(tmp_path):
    for name in ("pause", "edit", "resume", "stop"):
        inbox.send(tmp_path, name)
    inbox.drop_stale(tmp_path)
    assert [command.name for command in inbox.waiting(tmp_path)] == ["edit"]
