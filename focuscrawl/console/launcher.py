"""Starts a crawl as a detached process, which outlives the console."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from tempfile import TemporaryFile

from focuscrawl.config.overrides import Overrides, to_json
from focuscrawl.core.waiting import wait_until
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder

PYTHON = (sys.executable, "-P", "-m")  # -P: import nothing from the working folder
_MAIN = "focuscrawl.console.crawl_main"


def launch(
    folder: Folder,
    overrides: Overrides,
    is_ready: Callable[[], bool],
    timeout: float,
    variables: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    """Run `crawl_main` on a folder, and wait until it ends or `is_ready`.

    If it has failed by then, raise with its last line of errors.
    """
    with (
        folder.explained(),
        TemporaryFile(dir=folder.path) as options,
        TemporaryFile(dir=folder.path) as errors,  # a pipe would break when the console ends
    ):
        options.write(json.dumps(to_json(overrides | {"out": str(folder)})).encode())
        options.seek(0)
        process = subprocess.Popen(
            [*PYTHON, _MAIN, str(folder)],  # the folder is only for `ps` to show
            stdin=options,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env={**os.environ, **(variables or {})},
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),  # the same on Windows
        )
        # Reaps the process, and sets its `returncode`.
        threading.Thread(target=process.wait, name="reaper", daemon=True).start()
        wait_until(lambda: process.returncode is not None or is_ready(), timeout)
        if process.returncode:
            errors.seek(0)
            status = f"the crawl ended with status {process.returncode}"
            raise CrawlError(last_error_line(errors.read()) or status)
        return process


def last_error_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("focuscrawl: ")
