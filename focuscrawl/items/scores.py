"""Tells the scores that a user's pipeline or scorer has set on a page from our own."""

from collections.abc import Iterable, Mapping, MutableMapping
from numbers import Real
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Verdict
from focuscrawl.errors import CrawlError

SCORER = "FOCUSCRAWL_SCORER"  # the setting that names the user's scorer

_BY_A_PIPELINE = Reason(Code.OWN_SCORE, Reason(Code.A_PIPELINE))


class _OurScore(float):
    """Marks a score as ours, so that a user's counts as set even if it is the same number."""


class ItemScores:
    """Shows our verdicts in an item's `score` and `topics`, and reads back the user's changes."""

    def __init__(self) -> None:
        self._shown: list[str] = []  # the topics that we have put in `topics`
        self._offers: dict[str | None, tuple[Any, str]] = {}  # by link, and None for the page

    def show(self, fields: MutableMapping[str, Any], verdicts: Mapping[str, Verdict]) -> None:
        """What an earlier pipeline has set stays."""
        ours = {name: _OurScore(it.score) for name, it in verdicts.items() if it.kept}
        if fields.setdefault("topics", ours) is ours:
            self._shown = list(ours)
        fields.setdefault("score", _OurScore(max(it.score for it in verdicts.values())))

    def offer(self, fields: MutableMapping[str, Any], score: object, scorer: str) -> None:
        """Take a scorer's answer for the page: a score, scores by topic, or None."""
        if isinstance(score, Mapping):
            fields["topics"] = {**fields.get("topics", {}), **score}
        elif score is not None:
            fields["score"] = score
        self._offers[None] = _set_in(fields), scorer

    def offer_link(self, links: dict[str, Any], url: str, score: object, scorer: str) -> None:
        if score is not None:
            links[url] = score
            self._offers[url] = score, scorer

    def of_page(
        self, fields: Mapping[str, Any], topics: Iterable[str]
    ) -> tuple[dict[str, float], Reason]:
        """Return the user's scores by topic, and who set them. Raise if any is not valid."""
        if not isinstance(fields.get("topics", {}), Mapping):
            raise CrawlError(f"topics is {fields['topics']!r:.60}, not a dict of scores by topic")
        given, names = _set_in(fields), list(topics)
        if given and not names:
            raise CrawlError("a page's score needs a topic: add --keywords or --topic")
        if unknown := given.keys() - {None, *names}:
            raise CrawlError(f"there is no topic {unknown.pop()!r}, only {', '.join(names)}")
        scores = {name: 0.0 for name in self._shown if name not in fields.get("topics", [name])}
        scores = dict.fromkeys(names, given[None]) | scores if None in given else scores
        scores |= {name: given[name] for name in names if name in given}
        return {name: _checked(it) for name, it in scores.items()}, self._source(None, given)

    def of_links(
        self, links: Mapping[str, Any], urls: Iterable[str]
    ) -> dict[str, tuple[float, Reason]]:
        """The same for links. `urls` are those that the page has."""
        if links and (unknown := links.keys() - set(urls)):
            raise CrawlError(f"link_scores has {unknown.pop()!r:.200}, which is not in its links")
        return {url: (_checked(it), self._source(url, it)) for url, it in links.items()}

    def _source(self, what: str | None, score: object) -> Reason:
        offered, scorer = self._offers.get(what, (None, ""))
        return Reason(Code.OWN_SCORE, scorer) if offered == score else _BY_A_PIPELINE


def _set_in(fields: Mapping[str, Any]) -> dict[str | None, Any]:
    """Return the scores that are not ours, by topic. The one for all topics is under None."""
    scores = {**fields.get("topics", {}), None: fields.get("score")}
    return {name: it for name, it in scores.items() if not isinstance(it, _OurScore | None)}


def _checked(score: object) -> float:
    score = score.item() if hasattr(score, "item") else score  # NumPy's bool is no `Real`
    if not (isinstance(score, Real) and 0 <= float(score) <= 1):
        raise CrawlError(f"a score must be a number from 0 to 1, not {score!r:.60}")
    return float(score)


def scorer_class(settings: BaseSettings) -> type | None:
    """Return the class that the settings name, or raise why it is no scorer."""
    if not (path := settings[SCORER]):
        return None
    try:
        found = load_object(path)
    except (ImportError, NameError, ValueError, TypeError) as error:
        raise CrawlError(f"{SCORER}: cannot load {path}: {error}") from None
    if not isinstance(found, type) or not {"score_page", "score_link"} & set(dir(found)):
        raise CrawlError(f"{SCORER}: {path} is not a class with score_page or score_link")
    return found
