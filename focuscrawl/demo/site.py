"""Loads the demo magazine's content from the TOML files beside this module.

`magazine.toml` has the sections, redirects and the templates' words; each section's articles are
in a file of its name. In an article's text, a line is a paragraph and `[words](/path)` is a link.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from importlib import resources
from typing import Any

KEYWORDS = ("天文", "恒星", "行星", "望远镜", "astronomy", "star", "planet", "telescope")


@dataclass(frozen=True, slots=True)
class MagazineArticle:
    """One article, in one language."""

    section: str
    path: str
    language: str
    title: str
    published: date
    text: str
    table: Sequence[Sequence[str]] = ()  # a row of headings, then the rows
    encoding: str = "utf-8"
    listed: bool = True  # if not, only a link in another's text leads to it

    @property
    def edition(self) -> str:
        """Both Chinese scripts belong to one edition."""
        return self.language.partition("-")[0]


@dataclass(frozen=True, slots=True)
class Magazine:
    """The whole demo site."""

    sections: list[str]
    articles: list[MagazineArticle]
    words: dict[str, dict[str, str]]  # the templates' words and the sections' names, by language
    redirects: dict[str, str]
    robots: str

    def listed(self, section: str, edition: str) -> list[MagazineArticle]:
        """A section's articles, newest first."""
        found = (
            article
            for article in self.articles
            if article.listed and (article.section, article.edition) == (section, edition)
        )
        return sorted(found, key=lambda article: article.published, reverse=True)


def load() -> Magazine:
    magazine = _read("magazine")
    articles = [
        MagazineArticle(section=section, **entry)
        for section in magazine["sections"]
        for entry in _read(section)["articles"]
    ]
    return Magazine(articles=articles, **magazine)


def _read(name: str) -> dict[str, Any]:
    file = resources.files("focuscrawl.demo") / f"{name}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))
