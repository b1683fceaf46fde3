"""How other processes reach a folder's one writer: a JSON file per command, taken in order.

A command's file is removed only after its effect is committed, so every command has to be safe to
apply twice. Removal is also the sender's receipt.
"""

import json
import logging
import os
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

logger = logging.getLogger(__name__)

_serial = count()  # a coarse clock gives two commands the same time


class Command(NamedTuple):
    """One file in the inbox."""

    path: Path
    name: str
    arguments: dict[str, Any]


def send(inbox: Path, name: str, arguments: dict[str, Any] | None = None) -> Path:
    path = inbox / f"{time.time_ns():020}-{os.getpid()}-{next(_serial):06}.json"
    draft = path.with_suffix(".draft")
    inbox.mkdir(exist_ok=True)  # a copy of a crawl may have lost its empty folders
    draft.write_text(json.dumps({"command": name, "arguments": arguments or {}}), encoding="utf-8")
    return draft.replace(path)


def waiting(inbox: Path) -> list[Command]:
    commands = []
    for path in sorted(inbox.glob("*.json")):
        try:
            content = json.loads(path.read_bytes())
            commands.append(Command(path, content["command"], dict(content["arguments"])))
        except FileNotFoundError:  # its sender took it back
            continue
        except OSError as error:
            reject(path, f"cannot read it: {error.strerror}")
        except (ValueError, KeyError, TypeError):
            reject(path, "not a command")
    return commands


def drop_stale(inbox: Path) -> None:
    """Remove the orders that were meant for an earlier run. Its edits still count."""
    for command in waiting(inbox):
        if command.name in ("pause", "resume", "stop"):
            command.path.unlink(missing_ok=True)


def reject(path: Path, why: str) -> None:
    logger.warning("%s: %s; left as %s", path, why, path.with_suffix(".rejected").name)
    with suppress(OSError):
        path.with_suffix(".why").write_text(why, encoding="utf-8", errors="backslashreplace")
    path.replace(path.with_suffix(".rejected"))


def was_rejected(path: Path) -> bool:
    return path.with_suffix(".rejected").exists()


def why_rejected(path: Path) -> str:
    try:
        return path.with_suffix(".why").read_text(encoding="utf-8")
    except OSError:
        return "crawl.log has the reason"
