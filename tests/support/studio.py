"""The rule studio, worked with the mouse in a tab."""

import json
from urllib.parse import urlencode

from support.console import downloaded, open_view

_MIDDLE_OF_TEXT = """(body, text) => {
  const walk = body.ownerDocument.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  while (walk.nextNode()) {
    const node = walk.currentNode, at = node.data.indexOf(text) + (text.length >> 1);
    if (!node.data.includes(text) || !node.parentElement.checkVisibility()) continue;
    node.parentElement.scrollIntoView({ block: "center" });
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + 1);
    const { x, y, width, height } = range.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  }
  throw new Error(`the page does not show ${text}`);
}"""


class Studio:
    """Each step returns once the view shows what came of it."""

    def __init__(self, tab, console):
        self.tab = tab
        self.console = console

    def open(self, url, crawl=""):
        open_view(self.tab, self.console, f"studio?{urlencode({'url': url, 'crawl': crawl})}")
        self.sees("Press Open to load this page")
        self.press("Open")
        self.settle()

    def settle(self):
        self.tab.wait_for_selector(".studio:not([aria-busy]) .frame[data-ready]")

    def sees(self, text):
        self.tab.get_by_text(text).first.wait_for()

    def press(self, label, within=None):
        (within or self.tab).get_by_role("button", name=label, exact=True).first.click()

    def show(self, label):
        """Go to the list, its next page or a detail page."""
        self.press(label)
        self.tab.get_by_role("button", name=label, pressed=True).wait_for()
        self.settle()

    def click(self, text, name=None):
        """Click on a text in the page, and name the field that this makes."""
        x, y = self.tab.frame_locator("iframe").locator("body").evaluate(_MIDDLE_OF_TEXT, text)
        frame = self.tab.locator("iframe").bounding_box()
        self.tab.mouse.click(frame["x"] + x, frame["y"] + y)
        self.settle()
        if name:
            self.tab.get_by_label("Name of the field").last.fill(name)
            self.settle()

    def column(self, name):
        self.settle()
        place = self.tab.locator(".studio th").all_text_contents().index(name) + 1
        return self.tab.locator(f".studio td:nth-child({place})").all_text_contents()

    def save(self, name):
        self.tab.get_by_label("Name", exact=True).fill(name)
        self.press("Save")
        self.sees(f"Saved as site-files/{name}.toml")
        self.settle()

    def file(self, name):
        """Return a saved file's row in the studio's first view."""
        self.tab.get_by_role("link", name="Rule studio").click()
        return self.tab.locator(".rows li", has=self.tab.get_by_text(name, exact=True))

    def crawl(self, name, *more_files):
        """Crawl with the file that was just saved, and return the downloaded records."""
        self.tab.get_by_role("link", name="Crawl with it").click()
        self.tab.get_by_label("Delay").fill("0")
        self.tab.get_by_label("Name", exact=True).fill(name)
        for file in more_files:
            self.tab.get_by_label(file, exact=True).check()
        self.press("Start")
        self.tab.get_by_role("link", name="Records").click()
        self.console.await_end(name)
        return self.records()

    def records(self):
        self.tab.wait_for_url("**/records")
        return [*map(json.loads, downloaded(self.tab, "JSON Lines").splitlines())]
