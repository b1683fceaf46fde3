"""The crawl options that the API takes. Unlike a flag, no value here is ever the name of a file."""

from dataclasses import replace
from ipaddress import ip_network
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from focuscrawl.config import given as config
from focuscrawl.config.addresses import checked_url, split_addresses
from focuscrawl.config.given import CLEAR, Given, read_given
from focuscrawl.config.keywords import split_words
from focuscrawl.config.options import Options
from focuscrawl.console.operations import Input
from focuscrawl.console.refusals import ConflictError
from focuscrawl.console.shelf import Shelf
from focuscrawl.errors import CrawlError
from focuscrawl.topics.model import Topic

Count = Annotated[int, Meta(ge=0, le=10**15)]
Share = Annotated[float, Meta(ge=0, le=1)]

_PLAIN = (
    "max_pages",
    "max_kept",
    "max_depth",
    "delay",
    "per_host",
    "scope",
    "threshold",
    "contact",
)


class TopicSettings(Input):
    """What is left out stays as it is in the crawl's topic of this name."""

    name: Annotated[str, Meta(max_length=100)]
    keywords: list[str] | UnsetType = UNSET
    exclude: list[str] | UnsetType = UNSET
    threshold: Share | UnsetType | None = UNSET
    max_pages: Count | UnsetType | None = UNSET


class Settings(Input):
    """What is left out stays as it is, and null puts an option back to its default."""

    keywords: Annotated[list[str], Meta(description="replace the topics")] | UnsetType = UNSET
    topics: Annotated[list[TopicSettings], Meta(description="all topics")] | UnsetType = UNSET
    seeds: Annotated[list[str], Meta(description="URLs to add")] | UnsetType = UNSET
    sites: Annotated[list[str], Meta(description="saved site files")] | UnsetType = UNSET
    max_pages: Count | UnsetType | None = UNSET
    max_kept: Count | UnsetType | None = UNSET
    max_depth: Count | UnsetType | None = UNSET
    delay: float | UnsetType | None = UNSET
    per_host: int | UnsetType | None = UNSET
    scope: Literal["web", "seeds"] | UnsetType | None = UNSET
    threshold: Share | UnsetType | None = UNSET
    contact: str | UnsetType | None = UNSET


def given_by(settings: Settings, shelf: Shelf, saved: Given) -> Given:
    """Return the options that `settings` name, having checked that they fit those `saved`."""
    plain = {name: getattr(settings, name) for name in _PLAIN}
    typed = {name: CLEAR if v is None else v for name, v in plain.items() if v is not UNSET}
    if settings.sites is not UNSET:
        typed["site"] = [shelf.saved_site_file(name) for name in settings.sites] or CLEAR
    given = read_given(typed, spell=str)
    if settings.seeds is not UNSET:
        parts = (part for text in settings.seeds for part in split_addresses(text))
        given["seeds"] = tuple(dict.fromkeys(map(checked_url, parts)))
    if settings.keywords is not UNSET:
        given["keywords"] = split_words(settings.keywords)
        if not given["keywords"] and any(map(str.strip, settings.keywords)):
            raise CrawlError("a keyword needs a letter or a digit")
    if settings.topics is not UNSET:
        known = {topic.name: topic for topic in _own_topics(Options(**saved))}
        given["topic"] = tuple(_topic(wanted, known) for wanted in settings.topics)
    config.check(Options(**config.merge(saved, given)))
    return given


def narrowed(own: tuple[str, ...], console: tuple[str, ...]) -> tuple[str, ...]:
    """Return the networks that both a crawl and the console allow."""
    if not (own and console):
        return own or console
    pairs = ((ip_network(one), ip_network(other)) for one in own for other in console)
    both = [max(a, b, key=lambda net: net.prefixlen) for a, b in pairs if a.overlaps(b)]
    if not both:
        raise ConflictError("the crawl's --networks and the console's have no address in common")
    return tuple(dict.fromkeys(map(str, both)))


def _own_topics(options: Options) -> tuple[Topic, ...]:
    """Without the crawl's threshold filled in, so that they go on following it."""
    return replace(options, threshold=None).topics


def _topic(wanted: TopicSettings, known: dict[str, Topic]) -> Topic:
    name = wanted.name.strip()
    if not name or not name.isprintable():
        raise CrawlError("a topic needs a name")
    topic = known.get(name, Topic(name, ()))
    if wanted.keywords is not UNSET:
        keywords = split_words(wanted.keywords)
        weights = tuple(pair for pair in topic.weights if pair[0] in keywords)
        topic = replace(topic, keywords=keywords, weights=weights)
    if wanted.exclude is not UNSET:
        topic = replace(topic, exclude=split_words(wanted.exclude))
    if wanted.threshold is not UNSET:
        topic = replace(topic, threshold=wanted.threshold)
    if wanted.max_pages is not UNSET:
        topic = replace(topic, max_pages=wanted.max_pages)
    if not (topic.keywords or topic.require or topic.examples or topic.example_texts):
        raise CrawlError(f"the topic {name!r} needs keywords")
    if both := {w.casefold() for w in topic.keywords} & {w.casefold() for w in topic.exclude}:
        raise CrawlError(f"{min(both)!r} is both a keyword and excluded")
    return topic
