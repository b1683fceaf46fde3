"""Starts the Python processes that serve a crawl over pipes."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import BinaryIO, cast

_PIPE_SIZE = 2**19  # so that a batch goes in one write


def spawn(module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Run a module's `main`, which is to end when its input closes, and so leave no orphan."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {module} import main; main()", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},  # we may be in an egg
        start_new_session=True,  # Ctrl-C is for the parent to handle
    )
    with suppress(ImportError, AttributeError, OSError):  # only Linux can
        import fcntl

        for pipe in (child.stdin, child.stdout):
            fcntl.fcntl(cast(BinaryIO, pipe), fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
    return child


def pipes_to_parent() -> tuple[BinaryIO, BinaryIO]:
    """For the child: what it reads and what it writes. A library that prints cannot break in."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return sys.stdin.buffer, output
