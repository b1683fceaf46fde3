"""Serves the demo site, also at the addresses that it had under earlier consoles."""

import os
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from focuscrawl.console.errors import ConflictError
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.demo.server import serve
from focuscrawl.storage.folder import Folder

_PORT_FILE = "demo-port"  # in the folder of a crawl of the demo site


class DemoSites:
    """The running demo servers. A crawl's URLs hold the port, so its folder remembers that."""

    def __init__(self) -> None:
        self._servers = ExitStack()
        self._lock = threading.RLock()
        self._homes: dict[int, str] = {}  # by port

    def home(self) -> str:
        with self._lock:
            return next(iter(self._homes.values()), None) or self._serve(0)

    def remember(self, folder: Folder, seeds: Iterable[str]) -> None:
        for port, home in list(self._homes.items()):
            if any(seed.startswith(home) for seed in seeds):
                with folder.explained():
                    (folder.path / _PORT_FILE).write_text(str(port))

    def serve_for(self, folder: Folder) -> None:
        """If this is a crawl of the demo site, serve the site where the crawl knows it."""
        try:
            port = int((folder.path / _PORT_FILE).read_text())
        except (OSError, ValueError):
            return
        with self._lock:
            try:
                if port not in self._homes:
                    self._serve(port)
            except (OSError, OverflowError):
                raise ConflictError(Reason(Code.DEMO_PORT_TAKEN, port)) from None

    def close(self) -> None:
        self._servers.close()

    def _serve(self, port: int) -> str:
        home = self._servers.enter_context(serve(port))
        self._homes[urlsplit(home).port or port] = home
        _bypass_proxies(home)
        return home


def _bypass_proxies(url: str) -> None:
    """A proxy could not reach this machine's loopback. New crawls inherit the variable."""
    proxies = getproxies_environment()
    direct = proxies.pop("no", "")
    if proxies and direct != "*":
        os.environ["no_proxy"] = f"{direct},{urlsplit(url).netloc}".lstrip(",")
