"""All that a crawl has learnt about one topic, and the verdicts that follow from it."""

import io
import zipfile
from typing import Self

import numpy as np

from focuscrawl.learn.circles import STRONGEST
from focuscrawl.learn.link_model import LinkModel
from focuscrawl.learn.page_model import HALVE_AT, Opinion, PageModel
from focuscrawl.topics.model import Topic, Verdict
from focuscrawl.topics.relevance import Match

_KEYWORDS_NAMED = 5


class TopicModel:
    def __init__(self) -> None:
        self.pages = PageModel()
        self.links = LinkModel(self.pages)

    def age(self) -> None:
        """Let old lessons fade, so that the tables never fill up."""
        if self.pages.pages >= HALVE_AT:
            self.pages.halve()
            self.links.halve()

    def to_bytes(self) -> bytes:
        """Return a NumPy `.npz` file of plain numbers."""
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **self.pages.pack(), **self.links.pack())
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        model = cls()
        try:
            arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
            model.pages.unpack(arrays)
            model.links.unpack(arrays)
        except (KeyError, IndexError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise ValueError(f"not a saved model ({error})") from None
        return model


def verdict_of(topic: Topic, match: Match, opinion: Opinion, label: bool | None = None) -> Verdict:
    if label is not None:
        reason = f"labelled {'yes' if label else 'no'}"
        return Verdict(float(label), topic.least_score, reason, None if label else reason)
    keywords = ", ".join(match.keywords[:_KEYWORDS_NAMED])
    more = len(match.keywords) - _KEYWORDS_NAMED
    parts = [f"matches {keywords}" + f" and {more} more" * (more > 0) if keywords else "no keyword"]
    # Learned words are stems, and a keyword's own stem is no news.
    written = " " + " ".join(match.keywords).casefold()
    if learned := [word for word in opinion.words if f" {word.removesuffix('i')}" not in written]:
        parts.append(f"learned words {', '.join(learned)}")
    if match.meaning is not None:
        parts.append(f"meaning {match.meaning:.2f}")
    if abs(opinion.pull) > 0.1:
        parts.append(f"like a page labelled {'yes' if opinion.pull > 0 else 'no'}")
    return Verdict(opinion.strength / STRONGEST, topic.least_score, "; ".join(parts), match.veto)


def labelled_opinion(opinion: Opinion, label: bool | None) -> Opinion:
    """The user's word replaces the model's."""
    if label is None:
        return opinion
    return opinion._replace(strength=STRONGEST * label, lesson=float(label))
