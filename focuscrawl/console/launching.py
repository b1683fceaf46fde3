"""Starts a crawl as a process of its own, which outlives the console.

The options go over standard input, already checked. As flags, a keyword or a seed could be taken
for the name of a file.
"""

import json
import subprocess
import sys
import threading
from tempfile import TemporaryFile
from typing import Any, Self

from focuscrawl.config.given import Given, from_json, to_json
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder

PYTHON = (sys.executable, "-P", "-m")  # -P: import nothing from the working folder

if sys.platform == "win32":
    _APART: dict[str, Any] = {"creationflags": subprocess.DETACHED_PROCESS}
else:
    _APART: dict[str, Any] = {"start_new_session": True}


class Launch:
    def __init__(self, folder: Folder, given: Given) -> None:
        with folder.explained(), TemporaryFile(dir=folder.path) as options:
            options.write(json.dumps(to_json(given | {"out": str(folder)})).encode())
            options.seek(0)
            # Not a pipe, which would break when the console ends.
            self._errors = TemporaryFile(dir=folder.path)  # noqa: SIM115
            self.process = subprocess.Popen(
                [*PYTHON, __name__, str(folder)],  # the folder is only for `ps` to show
                stdin=options,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                **_APART,
            )
        self._reaper = threading.Thread(target=self.process.wait, name="reaper", daemon=True)
        self._reaper.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._errors.close()

    @property
    def has_ended(self) -> bool:
        return not self._reaper.is_alive()

    def check(self) -> None:
        """Raise with the process's last words, if it has failed."""
        if self.process.returncode:
            self._errors.seek(0)
            status = f"the crawl ended with status {self.process.returncode}"
            raise CrawlError(last_words(self._errors.read()) or status)


def last_words(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("focuscrawl: ")


def main() -> int:
    from focuscrawl.cli.crawl import crawl
    from focuscrawl.runtime.messages import QUIET

    try:
        return crawl(from_json(json.load(sys.stdin)), {QUIET: True}, in_project=False)
    except CrawlError as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
