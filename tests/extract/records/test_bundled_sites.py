import json
import re
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit

import pytest

from focuscrawl.config.sitefile.reader import bundled_sites, load_site
from focuscrawl.extract.records.extraction import extract
from focuscrawl.extract.records.lookup import Sites, host_entry
from focuscrawl.storage import records as site_records
from support.shared import SHARED, needs_shared
from support.sitefiles import fields_of, walk
from support.web import Reply

ADVISORIES = SHARED / "suites/advisories"


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("nginx", 38), ("kafka", 20), ("postgresql", 2)])
def test_every_expected_cve_is_found(db, name, count):
    site = load_site(name)
    extracted = extract([site], site.seeds[0], (ADVISORIES / f"{name}.html").read_bytes())
    site_records.save(db, site.seeds[0], extracted)
    found = {record["cve"]: record for record in site_records.records(db)}
    expected = {
        identifier: record
        for record in json.loads((ADVISORIES / f"{name}.expected.json").read_bytes())
        for identifier in [record.get("advisory_id", ""), *record["aliases"]]
        if identifier.startswith("CVE-")
    }
    assert found.keys() == expected.keys()
    assert len(found) == count
    for identifier, record in found.items():
        assert len(record["summary"]) > 10
        assert record["summary"] in " ".join(expected[identifier]["summary"].split())
        assert re.search(r"\d|[Aa]ll|NA", record["affected"])
        if name == "nginx":
            assert record["severity"] in ("major", "medium", "minor", "low", "none")
        elif name == "postgresql":
            [score] = expected[identifier]["references"][0]["severities"]
            assert (record["severity"], record["cvss"]) == (score["value"], float(score["value"]))


def test_bundled_files_are_named_after_their_sites():
    assert [load_site(name).name for name in bundled_sites()] == [*bundled_sites()] != []


def nvd_entry(number):
    old = {"baseSeverity": "MEDIUM", "cvssData": {"baseScore": 5.0, "vectorString": "AV:N"}}
    new = {"cvssData": {"baseSeverity": "HIGH", "baseScore": 7.5, "vectorString": "CVSS:3.1/AV:N"}}
    new["type"] = "Primary"
    vendors = {"type": "Secondary", "cvssData": {"baseSeverity": "LOW", "baseScore": 2.0}}
    matches = [
        {"vulnerable": True, "criteria": "cpe:2.3:a:x:y", "versionEndExcluding": "2.0"},
        {"vulnerable": False, "criteria": "cpe:2.3:o:x:z"},
    ]
    many = {"cvssMetricV2": [old], "cvssMetricV31": [vendors, new], "cvssMetricV40": [vendors]}
    metrics = [many, {"cvssMetricV2": [old]}, {}]
    return {
        "id": f"CVE-2099-{number:04}",
        "published": "2099-01-02T03:04:05.678",
        "descriptions": [{"lang": "es", "value": "Fallo"}, {"lang": "en", "value": "A flaw"}],
        "metrics": metrics[number % 3],
        "configurations": [{"nodes": [{"cpeMatch": matches}]}],
        "references": [{"url": "https://vendor.test/1"}],
    }


def nvd(hit):
    """It gives fewer results than asked for, as NVD may."""
    start = int(parse_qs(urlsplit(hit.path).query)["startIndex"][0])
    entries = [{"cve": nvd_entry(number)} for number in range(start, min(start + 3, 8))]
    about = {"resultsPerPage": len(entries), "startIndex": start, "totalResults": 8}
    return Reply(json.dumps(about | {"vulnerabilities": entries}), type="application/json")


def test_nvd_is_paged_to_its_end_and_merges_with_a_vendor(db, serve):
    server = serve({"*": nvd})
    bundled = load_site("nvd")
    seed = server.url(bundled.seeds[0].removeprefix("https://services.nvd.nist.gov"))
    sites = Sites([replace(bundled, seeds=(seed,), hosts=(host_entry(seed),))])

    def fetch(url):
        connection = HTTPConnection(host_entry(url), timeout=30)
        headers = sites.headers(url, {"NVD_API_KEY": "k-1"})
        connection.request("GET", "/" + url.split("/", 3)[3], headers=headers)
        body = connection.getresponse().read()
        connection.close()
        return body

    walk(db, sites, fetch)
    assert [(hit.path.partition("?")[2], hit.headers["apikey"]) for hit in server.hits] == [
        (f"resultsPerPage=500&startIndex={start}", "k-1") for start in (0, 3, 6)
    ]
    assert 30 / sites.delays()["127.0.0.1"] <= 5
    found = fields_of(site_records.records(db))
    assert [(r["severity"], r["cvss"]) for r in found[:3]] == [
        ("HIGH", 7.5), ("MEDIUM", 5.0), (None, None),
    ]  # fmt: skip
    assert [(p["cpe"], p["before"]) for p in found[0]["platforms"]] == [("cpe:2.3:a:x:y", "2.0")]
    assert (found[0]["summary"], found[0]["published"]) == ("A flaw", "2099-01-02T03:04:05")

    nginx = load_site("nginx")
    entry = b"""<ul><li><p>Overflow<br>Severity: low<br><a href=/a>CVE-2099-0000</a>
        <a href=/b>CVE-2099-0001</a><br>Vulnerable: 1.0</p></li></ul>"""
    site_records.save(db, nginx.seeds[0], extract([nginx], nginx.seeds[0], entry))
    merged = list(site_records.records(db))
    assert len(merged) == 8
    assert [(r["affected"], r["cvss"], len(r["_sources"])) for r in merged[-2:]] == [
        ("1.0", 7.5, 2),
        ("1.0", 5.0, 2),
    ]
