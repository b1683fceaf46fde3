"""A generated web that is all that the packs are not: many hosts, few links, and much noise.

Its articles are a pack's texts. A host's home page leads through up to two bare directories to each
section's index, which lists the section's articles a few at a time. Half the hosts also have a
sitemap, whose links have no anchors, and a third put an article's title in its URL.
"""

import random
import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from packs import Task

from focuscrawl.core.page import Link, Page

HOSTS = 60
SECTIONS = 4
ARTICLES = 24  # in a section
LISTED = 8  # on a page of its index
BUDGET = 300
# The share of each section's articles that are on topic, for a devoted, a mixed and a poor host.
YIELDS = ((0.85, 0.85, 0.6, 0.3), (0.8, 0.05, 0.02, 0.02), (0.03, 0.02, 0.02, 0.02))
KINDS = (0, 1, 1, 1, 2, 2, 2, 2, 2, 2)
STOCK_LINKS = ("About", "Help", "Careers", "Newsletter")
# Each article has its own URL for these. Only the first two look like noise.
TOOL_LINKS = {"Log in": "login", "Share": "share", "Cite": "cite", "Send to a friend": "send"}


class SparseWeb:
    def __init__(self, texts: Mapping[str, Page], task: Task, seed: int = 0) -> None:
        self._random = random.Random(f"{task.topic.name} {seed}")
        self._on = [page for url, page in texts.items() if url in task.wanted]
        self._off = [page for url, page in texts.items() if url not in task.wanted]
        self._pages: dict[str, Page] = {}
        self._wanted: set[str] = set()
        self._sections = {
            (host, section): self._articles(host, section, share)
            for host in range(HOSTS)
            for section, share in enumerate(YIELDS[KINDS[host % len(KINDS)]])
        }
        self._everywhere = [page for pages in self._sections.values() for page in pages]
        self._on_topic = [page for page in self._everywhere if page.url in self._wanted]
        for host in range(HOSTS):
            self._build(host)
        seeds = (_home(1), self._on_topic[0].url)
        self.task = Task(replace(task.topic, seeds=seeds), frozenset(self._wanted))

    def page(self, url: str) -> Page:
        """Any URL that is not content, such as a login form, gives a stub."""
        return self._pages.get(url) or _page(url, "Please try again later.", [])

    def _articles(self, host: int, section: int, share: float) -> list[Page]:
        articles = []
        for number in range(ARTICLES):
            wanted = self._random.random() < share
            source = self._random.choice(self._on if wanted else self._off)
            slug = "-" + quote(re.sub(r"\W+", "-", source.title.lower())) if host % 3 == 0 else ""
            url = f"{_home(host)}s{section}/{number}{slug}"
            articles.append(replace(source, url=url, text=source.text[:3000], links=()))
            if wanted:
                self._wanted.add(url)
        return articles

    def _build(self, host: int) -> None:
        home = _home(host)
        menu = [Link(home, "Home", "", False)]
        menu += [Link(home + name.lower(), name, "", False) for name in STOCK_LINKS]
        doors = []
        if host % 2 == 0:
            listed = [page for section in range(SECTIONS) for page in self._sections[host, section]]
            sitemap = _page(f"{home}sitemap", "", [Link(page.url, "", "", True) for page in listed])
            self._pages[sitemap.url] = sitemap
            doors.append(_plain(sitemap.url))
        for section in self._random.sample(range(SECTIONS), SECTIONS):
            articles = self._sections[host, section]
            for article in articles:
                links = [*menu, *self._content_links(article, articles), *_tools(article.url)]
                self._pages[article.url] = replace(article, links=tuple(links))
            door = self._index(f"{home}s{section}/", articles, menu)
            for step in range(self._random.randrange(3)):
                url = f"{home}d{section}{step}"
                self._pages[url] = _page(url, "Browse the archive.", [*menu, _plain(door)])
                door = url
            doors.append(_plain(door))
        self._pages[home] = _page(home, "Welcome to our site.", [*menu[1:], *doors])

    def _index(self, folder: str, articles: list[Page], menu: list[Link]) -> str:
        for start in range(0, ARTICLES, LISTED):
            url = f"{folder}index{start}"
            links = [*menu, *map(self._link_to, articles[start : start + LISTED])]
            if start + LISTED < ARTICLES:
                links.append(Link(f"{folder}index{start + LISTED}", "Older", "", True))
            self._pages[url] = _page(url, "Latest entries.", links)
        return f"{folder}index0"

    def _content_links(self, article: Page, section: list[Page]) -> list[Link]:
        chance = self._random
        links = [
            self._link_to(chance.choice(section)),
            self._link_to(chance.choice(self._everywhere)),
        ]
        if article.url in self._wanted and chance.random() < 0.4:
            # Writers cite their own field, but often only by a site's front door.
            cited = chance.choice(self._on_topic)
            front = "/".join(cited.url.split("/")[:3]) + "/"
            links.append(self._link_to(cited) if chance.random() < 0.3 else _plain(front))
        return list({link.url: link for link in links}.values())

    def _link_to(self, page: Page) -> Link:
        if self._random.random() < 0.5:
            return _plain(page.url)
        return Link(page.url, page.title, page.title, True)


def _home(host: int) -> str:
    return f"http://h{host}.test/"


def _plain(url: str) -> Link:
    return Link(url, "More", "", True)


def _tools(url: str) -> list[Link]:
    host, path = url.removeprefix("http://").split("/", 1)
    return [
        Link(f"http://{host}/{tool}?page={path}", anchor, "", False)
        for anchor, tool in TOOL_LINKS.items()
    ]


def _page(url: str, text: str, links: list[Link]) -> Page:
    return Page(url, "", text, "en", None, "utf-8", tuple(links))
