"""The manual matches the product."""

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
