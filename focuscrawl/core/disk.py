"""Fsync for a directory, without which a new file in it may not outlast a power cut."""

import os
from pathlib import Path


def sync_directory(path: Path) -> None:
    if os.name != "posix":  # Windows cannot open a directory, and needs no such step
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
