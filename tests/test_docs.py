"""The manual matches the product."""

import pkgutil
import re
import subprocess
import sys

from support.shared import ROOT


def test_the_options_page_is_current():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/options_page.py"])
    assert printed == (ROOT / "docs/options.md").read_bytes()


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_manual_imports_only_the_public_names_which_all_exist():
    table = (ROOT / "docs/scrapy.md").read_text(encoding="utf-8")
    public = set(re.findall(r"^\| `(focuscrawl\.[\w.]+)`", table, re.MULTILINE))
    assert public
    assert all(map(pkgutil.resolve_name, public))
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        imports = re.findall(r"from (focuscrawl\S*) import (\w+)", page.read_text(encoding="utf-8"))
        assert set(map(".".join, imports)) <= public, page
