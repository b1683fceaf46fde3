"""Turns the API's settings into crawl options. Unlike a flag, no value is read as a file name."""

from dataclasses import replace
from ipaddress import ip_network
from typing import Annotated, Literal

from pydantic import Field

from focuscrawl.config import overrides as config
from focuscrawl.config.addresses import checked_url, split_addresses
from focuscrawl.config.keywords import split_words
from focuscrawl.config.options import Options
from focuscrawl.config.overrides import CLEAR, Overrides, read_overrides
from focuscrawl.console.errors import ConflictError
from focuscrawl.console.login import Login, typed_login, with_login
from focuscrawl.console.registry import CrawlRegistry
from focuscrawl.console.validation import Count, RequestBody
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Topic
from focuscrawl.errors import CrawlError

Share = Annotated[float, Field(ge=0, le=1)]


class TopicSettings(RequestBody):
    """Changes to the crawl's topic of this name. What is left out stays as it is."""

    name: str = Field(max_length=100)
    keywords: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list, description="URLs of pages on the topic")
    threshold: Share | None = None
    max_pages: Count | None = None


class CrawlSettings(RequestBody):
    """Changes to a crawl's options. What is left out stays, and null restores the default."""

    keywords: list[str] = Field(default_factory=list, description="replace the topics")
    topics: list[TopicSettings] = Field(default_factory=list, description="all topics")
    seeds: list[str] = Field(default_factory=list, description="URLs to add")
    sites: list[str] = Field(default_factory=list, description="saved site files")
    max_pages: Count | None = None
    max_kept: Count | None = None
    max_depth: Count | None = None
    delay: float | None = None
    per_host: int | None = None
    scope: Literal["web", "seeds"] | None = None
    threshold: Share | None = None
    contact: str | None = None
    interval: float | None = Field(None, description="seconds until a new page is due again")


class RunSettings(CrawlSettings):
    """The settings of a run that is about to start."""

    login: Login | None = Field(None, description="needs `password`")
    password: str = Field("", max_length=1000, pattern=r"^[^\x00]*$", description="never stored")


_PLAIN = CrawlSettings.model_fields.keys() - {"keywords", "topics", "seeds", "sites"}


def overrides_from(settings: CrawlSettings, registry: CrawlRegistry, saved: Overrides) -> Overrides:
    """Return the options that `settings` name, having checked that they fit those `saved`."""
    sent = settings.model_fields_set
    plain = settings.model_dump(include=sent & _PLAIN)
    typed = {name: CLEAR if value is None else value for name, value in plain.items()}
    if "sites" in sent:
        typed["site"] = [registry.saved_site_file(name) for name in settings.sites] or CLEAR
    overrides = read_overrides(typed, spell=str)
    if "sites" in sent and (login := typed_login(saved.get("site", ()))):
        overrides["site"] = with_login(overrides["site"], login)
    if "seeds" in sent:
        overrides["seeds"] = _urls(settings.seeds)
    if "keywords" in sent:
        overrides["keywords"] = split_words(settings.keywords)
        if not overrides["keywords"] and any(map(str.strip, settings.keywords)):
            raise CrawlError(Reason(Code.EMPTY_KEYWORD))
    if "topics" in sent:
        # Without the crawl's threshold filled in, so that the topics go on inheriting it.
        known = {topic.name: topic for topic in replace(Options(**saved), threshold=None).topics}
        overrides["topic"] = tuple(_topic(wanted, known) for wanted in settings.topics)
    config.check(Options(**config.merge(saved, overrides)))
    return overrides


def common_networks(own: tuple[str, ...], console: tuple[str, ...]) -> tuple[str, ...]:
    """Return the networks that both a crawl and the console allow."""
    if not (own and console):
        return own or console
    pairs = ((ip_network(one), ip_network(other)) for one in own for other in console)
    both = [max(a, b, key=lambda net: net.prefixlen) for a, b in pairs if a.overlaps(b)]
    if not both:
        raise ConflictError(Reason(Code.NO_COMMON_NETWORK))
    return tuple(dict.fromkeys(map(str, both)))


def _urls(texts: list[str]) -> tuple[str, ...]:
    parts = (part for text in texts for part in split_addresses(text))
    return tuple(dict.fromkeys(map(checked_url, parts)))


def _topic(wanted: TopicSettings, known: dict[str, Topic]) -> Topic:
    name = wanted.name.strip()
    if not name or not name.isprintable():
        raise CrawlError(Reason(Code.UNNAMED_TOPIC))
    topic = known.get(name, Topic(name, ()))
    sent = wanted.model_fields_set
    if "keywords" in sent:
        keywords = split_words(wanted.keywords)
        weights = tuple(pair for pair in topic.weights if pair[0] in keywords)
        topic = replace(topic, keywords=keywords, weights=weights)
    if "exclude" in sent:
        topic = replace(topic, exclude=split_words(wanted.exclude))
    if "examples" in sent:
        topic = replace(topic, examples=_urls(wanted.examples))
    topic = replace(topic, **wanted.model_dump(include=sent & {"threshold", "max_pages"}))
    if not (topic.keywords or topic.require or topic.examples or topic.example_texts):
        raise CrawlError(Reason(Code.NEEDS_KEYWORDS, repr(name)))
    if both := {w.casefold() for w in topic.keywords} & {w.casefold() for w in topic.exclude}:
        raise CrawlError(Reason(Code.EXCLUDED_KEYWORD, repr(min(both))))
    return topic
