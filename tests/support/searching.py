"""A crawl folder that a test fills with pages and records directly."""

from contextlib import closing
from datetime import UTC, datetime

from focuscrawl.config.overrides import to_json
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import NO_REASON
from focuscrawl.core.topic import Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.query.search.index import SearchIndex
from focuscrawl.storage import records as site_records
from focuscrawl.storage.database import write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.saving import change_verdicts, save_page


class Library:
    """A page is known by its name, which is the last part of its URL."""

    def __init__(self, path):
        path.mkdir()
        self.path, self.folder = path, Folder(path)
        self.db = self.folder.writing()
        self.db.execute("PRAGMA synchronous = OFF")
        self.index = SearchIndex(self.folder)

    def close(self):
        self.index.close()
        self.db.close()

    def add(self, name, text, title="", host="a.test", language=None, published=None, topics=()):
        page = Page(f"http://{host}/{name}", title, text, language, published, "utf-8", ())
        verdicts = {topic: Verdict(0.9, 0.5, NO_REASON) for topic in topics}
        record = FetchedPage(page, datetime.now(UTC), None, verdicts)
        save_page(self.db, record, None, find_page(self.db, url_key(page.url)))

    def fill(self, count, first=0):
        self.db.execute("BEGIN")
        for number in range(first, first + count):
            self.add(f"p{number}", f"orchard number{number} 果园")
        self.db.execute("COMMIT")

    def drop(self, name):
        page = find_page(self.db, url_key(f"http://a.test/{name}"))
        change_verdicts(self.db, page, {"any": Verdict(0.0, 0.5, NO_REASON)}, None)

    def set_records(self, url, *rows):
        records = [{"site": "s", "name": "row", "key": ["cve"], "fields": row} for row in rows]
        site_records.save(self.db, url, {"records": records})

    def set_topics(self, *topics):
        write_meta(self.db, "options", to_json({"topic": topics}))

    def ranked(self, query, filters=None, **more):
        hits = self.index.search(query, filters, **({"limit": 10_000} | more)).hits
        return [hit.url.rpartition("/")[2] for hit in hits]

    def found(self, query, filters=None):
        return " ".join(sorted(self.ranked(query, filters)))

    def total_anew(self, query):
        """As a new process would find it."""
        with closing(SearchIndex(self.folder)) as index:
            return index.search(query).total
