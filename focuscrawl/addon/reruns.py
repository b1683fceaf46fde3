"""Protects a plain spider's earlier items, which a later run on its folder does not make again."""

import logging
from itertools import count
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage

logger = logging.getLogger(__name__)


def keep_earlier_feeds(sender: Crawler) -> None:
    """Rename the files that `-O` would overwrite. Scrapy opens a feed only at its first item."""
    feeds = sender.get_extension(FeedExporter)
    for slot in feeds.slots if feeds else ():
        if isinstance(slot.storage, FileFeedStorage) and slot.feed_options.get("overwrite"):
            path = Path(slot.storage.path)
            # Not /dev/stdout, which is a link to whatever file the shell has opened.
            if path.is_file() and not path.is_symlink() and path.stat().st_size:
                names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
                kept = path.rename(next(name for name in names if not name.exists()))
                logger.warning("%s gets only this run's items; the earlier are in %s", path, kept)
