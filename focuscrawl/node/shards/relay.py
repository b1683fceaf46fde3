"""Passes the commands in a crawl's inbox on to its shards.

A command's file is removed only when every shard has removed its copy. After a kill it is passed
on again, which is safe, since any command may be applied twice.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from focuscrawl.core.urls.canonical import normalize, url_key
from focuscrawl.storage import inbox
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.labels import load_labels
from focuscrawl.storage.shards import shards_of
from focuscrawl.storage.trail import final_url
from focuscrawl.storage.view import viewing


class Relay:
    """Holds the commands that the top has obeyed, until the shards have."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._shards = shards_of(folder)
        self.held: list[inbox.Command] = []  # not yet passed on
        self._copies: dict[Path, list[Path]] = {}

    def __contains__(self, command: inbox.Command) -> bool:
        return command.path in self._copies or command in self.held

    @property
    def is_busy(self) -> bool:
        return bool(self.held or self._copies)

    def pass_on(self) -> None:
        while self.held:
            command = self.held.pop(0)
            self._copies[command.path] = [
                inbox.send(self._shards[shard].inbox, name, arguments)
                for shard, name, arguments in self._parts(command)
            ]

    def _parts(self, command: inbox.Command) -> list[tuple[int, str, dict[str, Any]]]:
        name, arguments = command.name, command.arguments
        if name == "label":
            return self._labels(arguments["topic"], {arguments["url"]: arguments["yes"]})
        if name == "labels":
            return self._labels(arguments["topic"], arguments["answers"])
        if name == "edit":  # seeds go by the outbox
            arguments = {option: it for option, it in arguments.items() if option != "seeds"}
        return [(shard, name, arguments) for shard in range(len(self._shards)) if arguments]

    def _labels(self, topic: str, answers: dict[str, Any]) -> list[tuple[int, str, dict[str, Any]]]:
        """A label belongs to the page that its URL leads to."""
        parts: dict[int, dict[str, Any]] = defaultdict(dict)
        with viewing(self._folder) as crawl:
            first_labels = load_labels(crawl.dbs[0], topic)
            for url, yes in answers.items():
                target = final_url(crawl, url) if normalize(url) else url
                # A reshard cannot tell the shard of a label whose URL the crawl has not met.
                # The first has it then, and sends the new one on.
                is_stray = url_key(target) in first_labels
                parts[0 if is_stray else crawl.shard_at(target).number][target] = yes
        return [(shard, "labels", {"topic": topic, "answers": it}) for shard, it in parts.items()]

    def give_receipts(self) -> None:
        for path, copies in list(self._copies.items()):
            if any(copy.exists() for copy in copies):
                continue
            del self._copies[path]
            rejected = list(filter(inbox.was_rejected, copies))
            if rejected and path.exists():
                inbox.reject(path, inbox.why_rejected(rejected[0]))
            path.unlink(missing_ok=True)
