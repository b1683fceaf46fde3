"""A crawl's labels, and what a user who has given one waits for and is told of."""

from focuscrawl.storage.folder import Folder
from focuscrawl.storage.labels import find_label, load_labels
from focuscrawl.storage.pages import ids_kept_by
from focuscrawl.storage.view import CrawlView, viewing


def has_judged(folder: Folder) -> bool:
    with viewing(folder) as crawl:
        # A shard hears of another's label a moment later.
        has_heard = min(crawl.metas("passed_at", 0)) >= max(crawl.metas("labelled_at", 0))
        return has_heard and all(is_passing is False for is_passing in crawl.metas("pass"))


def labels_of(crawl: CrawlView, topic: str) -> dict[bytes, bool]:
    return {key: yes for db in crawl.dbs for key, yes in load_labels(db, topic).items()}


def label_of(crawl: CrawlView, key: bytes, topic: str) -> bool | None:
    """As in `labels_of`, the last shard's counts."""
    found = (find_label(db, key, topic) for db in reversed(crawl.dbs))
    return next((yes for yes in found if yes is not None), None)


def kept_by_topic(crawl: CrawlView, topic: str) -> set[tuple[int, int]]:
    """Return each page as its id and its shard."""
    return {(page, it.number) for it in crawl.shards for page in ids_kept_by(it.db, topic)}
