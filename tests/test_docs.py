"""The manual matches the product."""

import os
import pkgutil
import re
import subprocess
import sys

from support.product import BIN, environment
from support.shared import ROOT

PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def links(page):
    """Yield the file and the anchor of each link that stays in the repository."""
    for target in re.findall(r"\]\(([^):]+)\)", CODE_BLOCK.sub("", PAGES[page])):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """Return the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", CODE_BLOCK.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_options_page_is_current():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/options_page.py"])
    assert printed == (ROOT / "docs/reference/options.md").read_bytes()


def test_links_lead_to_files_and_headings():
    found = [(page, target, anchor) for page in PAGES for target, anchor in links(page)]
    assert any(anchor for _, _, anchor in found)
    broken = [
        f"{page} -> {target}#{anchor}"
        for page, target, anchor in found
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert {target for target, _ in links(index)} == set(ROOT.glob("docs/**/*.md")) - {index}


def test_the_manual_imports_only_the_public_names_which_all_exist():
    table = PAGES[ROOT / "docs/reference/python.md"]
    public = set(re.findall(r"^\| `(focuscrawl\.[\w.]+)`", table, re.MULTILINE))
    assert public
    assert all(map(pkgutil.resolve_name, public))
    for page, text in PAGES.items():
        imports = re.findall(r"from (focuscrawl\S*) import (\w+)", text)
        assert set(map(".".join, imports)) <= public, page


def test_the_tutorial_prints_what_it_shows(tmp_path):
    (_, install), *blocks = CODE_BLOCK.findall(PAGES[ROOT / "docs/tutorial.md"])
    assert "pip install" in install
    script = "".join(code for language, code in blocks if language == "sh")
    shown = "".join(code for language, code in blocks if language == "text").splitlines()
    assert shown
    shell = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env=environment(PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}"),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert shell.returncode == 0, shell.stdout
    printed = shell.stdout.splitlines()
    assert [line for line in shown if line not in printed] == [], shell.stdout
