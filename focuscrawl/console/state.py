"""All that a running console holds."""

import os
import threading
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from focuscrawl.console.guard import Tickets
from focuscrawl.console.shelf import Shelf
from focuscrawl.console.snapshots import Snapshots
from focuscrawl.demo.server import serve


class Console:
    def __init__(self, path: Path, networks: tuple[str, ...]) -> None:
        self.shelf = Shelf(path)
        self.networks = networks
        self.tickets = Tickets()
        self.snapshots = Snapshots(self.shelf.root)
        self._servers = ExitStack()
        self._turn = threading.Lock()
        self._demo: str | None = None

    def demo_site(self) -> str:
        with self._turn:
            if self._demo is None:
                self._demo = self._servers.enter_context(serve())
                _keep_from_proxies(self._demo)
            return self._demo

    def close(self) -> None:
        self._servers.close()
        self.shelf.close()


def _keep_from_proxies(url: str) -> None:
    """A proxy could not reach this machine's loopback. New crawls inherit the variable."""
    proxies = getproxies_environment()
    direct = proxies.pop("no", "")
    if proxies and direct != "*":
        os.environ["no_proxy"] = f"{direct},{urlsplit(url).netloc}".lstrip(",")
