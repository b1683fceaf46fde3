"""From what a user typed to checked options, and from those to what a crawl folder saves.

`Given` holds only the options that were named, so that the others keep their saved values.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.options import SPECS, Options, flag
from focuscrawl.errors import CrawlError
from focuscrawl.sites.model import Site
from focuscrawl.topics.model import Topic

Given = dict[str, Any]

CLEAR = "none"  # the value that puts an option back to its default
# A folder can move, seeds and models are used up at once, and a Redis URL may hold a password.
UNSAVED = ("out", "seeds", "model", "redis", "recrawl", "watch")
_DEFAULTS = Options()


def read_given(typed: Mapping[str, object], spell: Callable[[str], str] = flag) -> Given:
    """Check each option, and read the files that it names. `spell` names an option in errors."""
    given: Given = {}
    for typed_name, value in typed.items():
        name = typed_name.replace("-", "_")
        if name not in SPECS:
            hint = values.suggestion(spell(name), map(spell, SPECS))
            raise CrawlError(f"unknown option {spell(name)}{hint}")
        texts = [str(part) for part in value] if isinstance(value, list | tuple) else [str(value)]
        if not SPECS[name].repeatable:
            texts = [",".join(texts)]
        given[name] = _read(name, [text.strip() for text in texts], spell)
    return given


def _read(name: str, texts: list[str], spell: Callable[[str], str]) -> Any:
    spec, default = SPECS[name], getattr(_DEFAULTS, name)
    if [text.lower() for text in texts] == [CLEAR] and name != "out":
        return default
    found = []
    for text in texts:
        if not text:
            raise CrawlError(f"{spell(name)} needs a value")
        try:
            text.encode()
            found.append(spec.read(text))
        except UnicodeEncodeError:
            raise CrawlError(f"{spell(name)}: not valid text; set the terminal to UTF-8") from None
        except (ValueError, OSError) as error:
            raise CrawlError(f"{spell(name)} {text[:200]!r}: {error}") from None
    if spec.repeatable:
        return tuple(dict.fromkeys(item for items in found for item in items))
    return found[0]


def merge(saved: Given, given: Given) -> Given:
    """Return the options to save: those given replace those saved."""
    merged = dict(saved)
    if "topic" in given or "keywords" in given:  # together they say what to collect
        merged.pop("topic", None)
        merged.pop("keywords", None)
    merged.update(given)
    for name in UNSAVED:
        merged.pop(name, None)
    return merged


def split_run(given: Given) -> tuple[Given, int | None, Given]:
    """Return the options that hold for one recrawl alone, its budget, and the other options."""
    if not given.get("recrawl"):
        if given.get("watch") == "yes":
            raise CrawlError("watch=yes needs recrawl=due or recrawl=all")
        return {}, None, given
    own = {"recrawl": given["recrawl"], "watch": given.get("watch", "no")}
    own |= {"max_pages": None, "max_kept": None, "min_harvest": None}
    own["max_time"] = given.get("max_time")
    return own, given.get("max_pages"), {name: given[name] for name in given if name not in own}


def check(options: Options) -> None:
    """Refuse options that are each right but do not fit together."""
    names = [topic.name for topic in options.topics]
    for name in names:
        if names.count(name) > 1:
            raise CrawlError(f"two topics are named {name!r}; give each its own name")
    sites = [site.name for site in options.site]
    for name in sites:
        if sites.count(name) > 1:
            raise CrawlError(f"two site files are named {name!r}; give each its own name")
    if options.bbox and options.geo == "no":
        raise CrawlError("--bbox filters the layers of map services, so it needs --geo")
    if not names and options.order not in ("bfs", "dfs"):
        raise CrawlError(f"the {options.order} strategy needs a topic: add --keywords or --topic")


def seeds_of(given: Given) -> list[str]:
    topics: tuple[Topic, ...] = given.get("topic", ())
    urls = [url for topic in topics for url in topic.all_seeds]
    urls += [url for site in given.get("site", ()) for url in site.seeds]
    return list(dict.fromkeys((*urls, *given.get("seeds", ()))))


def to_json(given: Given) -> dict[str, Any]:
    return {
        name: list(map(asdict, value)) if name in ("topic", "site") else value
        for name, value in given.items()
    }


def from_json(data: Mapping[str, Any]) -> Given:
    given = {name: _frozen(value) for name, value in data.items() if name in SPECS}
    if "topic" in given:
        given["topic"] = tuple(Topic(**topic) for topic in given["topic"])
    if "site" in given:
        given["site"] = tuple(map(Site.from_json, given["site"]))
    return given


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
