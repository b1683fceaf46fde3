"""All that a running console holds."""

import threading
from contextlib import ExitStack
from pathlib import Path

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
            self._demo = self._demo or self._servers.enter_context(serve())
            return self._demo

    def close(self) -> None:
        self._servers.close()
        self.shelf.close()
