"""Site files from text, and a small loop that follows what extraction says to follow."""

from focuscrawl.config.sitefile.reader import read_site
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.records.extraction import extract
from focuscrawl.storage import records as site_records
from support.shared import ROOT

EXAMPLES = ROOT / "examples/sites"


def site_from(folder, text, name="site.toml"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_site(folder / name)


def fields_of(rows):
    return [{k: v for k, v in row.items() if k not in site_records.METADATA} for row in rows]


def walk(db, sites, fetch):
    """Save every page that the sites lead to, and return their URLs. `fetch` gives a body."""
    urls = list(dict.fromkeys(seed for site in sites.all for seed in site.seeds))
    for url in urls:
        body = fetch(url)
        harvest = extract(sites.all, url, body)
        site_records.save(db, url, harvest)
        plain = [link.url for link in analyze(body, url).links if sites.wants(link.url)]
        for link in [link["url"] for link in harvest["links"]] + plain:
            if link not in urls:
                urls.append(link)
        assert len(urls) < 100
    return urls
