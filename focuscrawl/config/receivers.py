"""Reads `--webhook` and `--notify-command`. Errors never quote them, since they may be secret."""

import os
import re
import shlex
import shutil

from focuscrawl.config.textfile import expanded, is_file, read_text
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.errors import CrawlError

_URL = re.compile(r"https?://\S+", re.IGNORECASE)


def read_webhook(value: str) -> str:
    """A file keeps the URL out of the list of processes."""
    place = "--webhook"
    if not _URL.match(value) and is_file(value):
        lines = map(str.strip, read_text(expanded(value)).splitlines())
        place, value = value, " ".join(line for line in lines if not line.startswith("#"))
    url = value.strip().strip("\"'")
    if not _URL.fullmatch(url) or normalize(url) is None:
        raise CrawlError(f"{place}: expected one http(s) URL, or a file that holds one")
    return url


def read_command(value: str) -> str:
    try:
        program, *_ = command_words(value)
    except ValueError:
        raise CrawlError("--notify-command: expected a program; is a quote left open?") from None
    if shutil.which(program) is None:
        raise CrawlError(f"--notify-command: cannot find or run the program {program[:100]!r}")
    return value


def command_words(command: str) -> list[str]:
    """Split as a shell would, but run none. On Windows, a backslash is no escape."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if os.name == "nt" else lexer.escape
    words = list(lexer)
    if {"|", "<", ">", ">>", "&&", "||", ";"}.intersection(words):
        raise CrawlError("--notify-command: runs with no shell; for one, write sh -c '...'")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111 (pathlib raises on ~nobody)
