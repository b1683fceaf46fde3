"""A crawl's life in the console, on the private WordPress of ../shared/testweb.

It takes minutes, so it runs only when named: pytest tests/console/check_wordpress_life.py
"""

import csv
import io
import re
import sys
from zipfile import ZipFile

from playwright.sync_api import expect

from support.console import download, downloaded, exported, open_menu, open_view, press
from support.shared import SHARED, needs_shared

SENTENCE = "This article was checked again last spring."


@needs_shared
def test_from_the_login_to_the_changes(tab, console, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(SHARED / "testweb")
    import software

    with software.wordpress(private=True) as site:
        wanted = {
            site.origin + at: it for at, it in site.articles.items() if it.subject == "Astronomy"
        }
        open_view(tab, console, "new")
        tab.get_by_text("The site needs a login").click()
        typed = {
            "Keywords": "astronomy, planet, star",
            "Seeds": site.origin,
            "Login page": site.login["url"],
            "User name": software.USER,
            "Password": software.PASSWORD,
            "Name": "blog",
            "Delay": "0",
            "Budget": "40",
        }
        for label, text in typed.items():
            tab.get_by_label(re.compile(f"^{label}")).fill(text)
        tab.get_by_label("Follow links").select_option("seeds")
        press(tab, "Start")
        expect(tab.locator(".named .pill")).to_have_text("Budget reached")
        console.await_end("blog")
        kept = {row["url"] for row in exported(tab)}
        print(f"{len(kept & wanted.keys())} of {len(wanted)} articles, in {len(kept)} kept pages")
        assert len(kept & wanted.keys()) >= 0.8 * len(wanted)

        tab.get_by_role("link", name="Review").click()
        asked = tab.locator(".detail .url").get_attribute("href")
        tab.keyboard.press("n" if asked in kept else "y")
        expect(tab.locator(".effect")).to_contain_text(
            "Now dropped" if asked in kept else "Now kept"
        )
        assert (asked in {row["url"] for row in exported(tab)}) != (asked in kept)
        press(tab, "Undo")
        expect(tab.locator(".effect")).to_contain_text("Undone")
        assert {row["url"] for row in exported(tab)} == kept

        url = min(kept & wanted.keys())
        site.add_sentence(wanted[url], SENTENCE)
        press(tab, "Recrawl")
        press(tab, "Start", "dialog")
        row = tab.locator("tr", has_text=url)
        expect(row.locator(".pill")).to_have_text("Changed")
        console.await_end("blog")
        changes = csv.DictReader(io.StringIO(downloaded(tab, "Download all changes")))
        assert [it["status"] for it in changes if it["url"] == url] == ["changed"]
        row.get_by_role("link").click()
        expect(tab.locator(".article :is(ins, del)")).to_have_text([SENTENCE])
        open_menu(tab, "Download")
        with ZipFile(download(tab, "Pages as Markdown")) as archive:
            texts = [archive.read(name).decode() for name in archive.namelist()]
        assert any(url in text and SENTENCE in text for text in texts)
