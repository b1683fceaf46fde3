"""Finds the `PageItem` behind an item, since a user's pipeline may pass on a copy in its place."""

from typing import Any

from focuscrawl.items.page import PageItem
from focuscrawl.scheduler.fetches import Fetches


def page_item_of(item: Any, fetches: Fetches) -> PageItem | None:
    """Return it with the copy's changes, or None for an item of the user's own."""
    if isinstance(item, PageItem):
        return item
    for fetch in fetches.open if isinstance(item, dict) else ():
        if fetch.item is not None and fetch.item.is_source_of(item):
            fetch.item.update(item)
            return fetch.item
    return None
