"""From keywords to a table: python keywords_to_table.py "green tea,绿茶" https://example.org/"""

import sys

import focuscrawl

keywords, *seeds = sys.argv[1:]
try:
    found = focuscrawl.crawl("found", keywords=keywords, seeds=seeds, scope="seeds", max_pages=50)
except focuscrawl.CrawlError as error:
    sys.exit(str(error))

rows = [(page["topics"]["topic"], page["url"], page["title"]) for page in found.pages()]
for score, url, title in sorted(rows, reverse=True):
    print(f"{score:.2f}  {url:50}  {title}")
