import logging

import pytest

from focuscrawl.scheduler.logs import FolderLog


@pytest.fixture
def log(tmp_path):
    log = FolderLog(tmp_path / "crawl.log")
    yield log
    log.detach()


def say(log, text, level=logging.INFO):
    log.handle(logging.LogRecord("test", level, __file__, 0, text, (), None))


def written(path):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [line.partition("[test] ")[2] for line in lines]


def test_lines_wait_for_a_sync_a_warning_or_the_end(log, tmp_path):
    path = tmp_path / "crawl.log"
    say(log, "one")
    assert written(path) == []
    log.flush()
    assert written(path) == ["one"]
    say(log, "two")
    say(log, "three", logging.WARNING)
    say(log, "four")
    assert written(path) == ["one", "two", "three"]
    log.detach()
    assert written(path) == ["one", "two", "three", "four"]


def test_a_full_log_is_rotated_and_three_older_ones_are_kept(log, tmp_path):
    log.maxBytes = 1
    for number in range(5):
        say(log, f"{number}a")
        say(log, f"{number}b")
        log.flush()
    assert {path.name: written(path) for path in tmp_path.iterdir()} == {
        "crawl.log": ["4a", "4b"],
        "crawl.log.1": ["3a", "3b"],
        "crawl.log.2": ["2a", "2b"],
        "crawl.log.3": ["1a", "1b"],
    }


def test_lines_that_cannot_be_written_do_not_pile_up(log, tmp_path):
    path = tmp_path / "crawl.log"
    path.mkdir()
    say(log, "lost", logging.WARNING)
    path.rmdir()
    say(log, "kept", logging.WARNING)
    assert written(path) == ["kept"]
