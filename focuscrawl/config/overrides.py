"""Checks the options that a user typed, and converts them to and from the saved form.

`Overrides` holds only the options that were named, so that the others keep their saved values.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.options import RECEIVERS, SPECS, SWITCH, Options, flag
from focuscrawl.config.proxylist import without_login
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.core.topic import Topic
from focuscrawl.errors import CrawlError

Overrides = dict[str, Any]

CLEAR = "none"  # the value that puts an option back to its default
# A folder can move, seeds and models are used up at once, and a Redis URL may hold a password.
UNSAVED = ("out", "seeds", "model", "redis", "recrawl", "watch", "strict", *RECEIVERS)


def read_overrides(typed: Mapping[str, object], spell: Callable[[str], str] = flag) -> Overrides:
    """Check each option, and read the files that it names. `spell` names an option in errors."""
    overrides: Overrides = {}
    for typed_name, value in typed.items():
        name = typed_name.replace("-", "_")
        if name not in SPECS:
            hint = values.suggestion(spell(name), map(spell, SPECS))
            raise CrawlError(f"unknown option {spell(name)}{hint}")
        texts = [str(part) for part in value] if isinstance(value, list | tuple) else [str(value)]
        if not SPECS[name].repeatable:
            texts = [",".join(texts)]
        overrides[name] = _read(name, [text.strip() for text in texts], spell(name))
    return overrides


def _read(name: str, texts: list[str], spelling: str) -> Any:
    spec = SPECS[name]
    if [text.lower() for text in texts] == [CLEAR] and name != "out":
        return getattr(Options, name)
    found = []
    for text in texts:
        if not text:
            raise CrawlError(f"{spelling} needs a value")
        try:
            text.encode()
            found.append(spec.read(text))
        except UnicodeEncodeError:
            raise CrawlError(f"{spelling}: not valid text; set the terminal to UTF-8") from None
        except (ValueError, OSError) as error:
            raise CrawlError(f"{spelling} {text[:200]!r}: {error}") from None
    if spec.repeatable:
        return tuple(dict.fromkeys(item for items in found for item in items))
    return found[0]


def merge(saved: Overrides, overrides: Overrides) -> Overrides:
    """Return the options to save: those given replace those saved."""
    if "topic" in overrides or "keywords" in overrides:  # together they say what to collect
        saved = {name: saved[name] for name in saved if name not in ("topic", "keywords")}
    return {name: value for name, value in (saved | overrides).items() if name not in UNSAVED}


def split_run(overrides: Overrides) -> tuple[Overrides, int | None, Overrides]:
    """Return the options that hold for one recrawl alone, its budget, and the other options."""
    if not overrides.get("recrawl"):
        if overrides.get("watch"):
            raise CrawlError("watch=yes needs recrawl=due or recrawl=all")
        return {}, None, overrides
    own = {"recrawl": overrides["recrawl"], "watch": overrides.get("watch", False)}
    own |= {"max_pages": None, "max_kept": None, "min_harvest": None}
    own["max_time"] = overrides.get("max_time")
    others = {name: overrides[name] for name in overrides if name not in own}
    return own, overrides.get("max_pages"), others


def check(options: Options) -> None:
    """Refuse options that are each right but do not fit together."""
    if twin := _repeated(topic.name for topic in options.topics):
        raise CrawlError(Reason(Code.TWIN_TOPICS, repr(twin)))
    if twin := _repeated(site.name for site in options.site):
        raise CrawlError(f"two site files are named {twin!r}; give each its own name")
    if options.bbox and not options.geo:
        raise CrawlError("--bbox filters the layers of map services, so it needs --geo")
    if not options.topics and options.order not in ("bfs", "dfs"):
        raise CrawlError(f"the {options.order} strategy needs a topic: add --keywords or --topic")


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def seeds_of(overrides: Overrides) -> list[str]:
    topics: tuple[Topic, ...] = overrides.get("topic", ())
    urls = [url for topic in topics for url in topic.all_seeds]
    urls += [url for site in overrides.get("site", ()) for url in site.seeds]
    return list(dict.fromkeys((*urls, *overrides.get("seeds", ()))))


def to_json(overrides: Overrides) -> dict[str, Any]:
    return {name: _saved(name, value) for name, value in overrides.items()}


def _saved(name: str, value: Any) -> Any:
    if name in ("topic", "site"):
        return list(map(asdict, value))
    if name == "proxy":
        return list(map(without_login, value))
    return values.spelt(value) if isinstance(value, bool) else value  # a switch is yes or no


def from_json(data: Mapping[str, Any]) -> Overrides:
    return {name: _loaded(name, _frozen(value)) for name, value in data.items() if name in SPECS}


def _loaded(name: str, value: Any) -> Any:
    if name == "topic":
        return tuple(Topic(**topic) for topic in value)
    if name == "site":
        return tuple(map(Site.from_json, value))
    return values.switch(value) if SPECS[name].metavar == SWITCH else value


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
