"""The entry point loads only the command that is run."""

import subprocess
import sys

import pytest

from focuscrawl.cli.main import _COMMANDS, parser

HEAVY = {"fastapi", "lxml", "numpy", "redis", "scrapy", "tantivy"}


@pytest.mark.parametrize("command", [*_COMMANDS, "site learn", "topic suggest"])
def test_each_command_has_its_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parser().parse_args([*command.split(), "--help"])
    usage = capsys.readouterr().out
    assert usage.startswith(f"usage: focuscrawl {command} [-h]")


@pytest.mark.parametrize("arguments", ["--help", "crawl --help", "status missing"])
def test_help_and_status_import_nothing_heavy(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "focuscrawl", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stderr.split("\n")
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "focuscrawl.cli.main" in imported
    assert not imported & HEAVY
