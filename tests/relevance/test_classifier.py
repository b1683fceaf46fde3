"""The page classifier alone, on made-up pages."""

import re
from dataclasses import replace

import numpy as np
import pytest

from focuscrawl.core.page import Page
from focuscrawl.core.topic import Topic
from focuscrawl.relevance.pages.classifier import Case, Classifier
from focuscrawl.relevance.pages.edits import steadied
from focuscrawl.relevance.pages.training import fit
from focuscrawl.relevance.reader import TopicReader
from focuscrawl.relevance.reading import outlinks, slots_of
from support.dryweb import words
from support.subjects import prose

COMET = Topic("t", ("comet",))
OTHERS = [prose(subject, n) for subject in ("bread", "rail", "film") for n in range(30)]


def reading(text, title="", topic=COMET):
    return TopicReader([topic]).read(Page("", title, text, "en", None, "utf-8", ()), links=False)


def cases(texts, topic=COMET, label=None):
    return [
        Case(it.outline, it.matches["t"], label) for it in (reading(t, "", topic) for t in texts)
    ]


def kept(fitted, some, topic=COMET):
    return [verdict.kept for verdict in fitted.classifier.verdicts(topic, some)]


def test_one_keyword_finds_the_pages_that_lack_it_and_names_their_words():
    unnamed = cases([prose("sky", 99).replace("comet", "galaxies")])
    fitted = fit(cases([*OTHERS, *(prose("sky", n) for n in range(20))]) + unnamed)
    (verdict,) = fitted.classifier.verdicts(COMET, unnamed)
    assert verdict.kept
    learned = str(verdict.reason).removeprefix("no keyword; learned words ").split(", ")
    assert len(learned) > 1
    assert set(learned) <= {"galaxies", *re.findall(r"\w+", prose("sky"))}
    assert not any(kept(fitted, cases(OTHERS)))


def test_with_nothing_on_topic_the_best_pages_are_not_kept():
    asides = cases(f"{prose('film', n) * 4} A comet is seen." for n in range(6))
    assert not any(kept(fit(cases(OTHERS) + asides), asides))


def test_with_nothing_like_the_examples_nothing_is_kept():
    topic, texts = Topic("t", ("nebula", "orbit")), [f"{it} An eclipse." for it in OTHERS[::9]]
    sample = cases([*OTHERS, *texts], topic)
    examples = cases([prose("sky", n) for n in range(3)], topic, label=True)
    assert not any(kept(fit(sample, examples, drafted=True), sample, topic))


def test_an_article_plainly_about_the_keyword_outlasts_what_was_learnt_and_labelled():
    plain = reading(f"{words('odd one')} {'The comet is back. ' * 5}", "A comet")
    plain = Case(plain.outline, plain.matches["t"])
    refused = cases([f"{prose('film', n)} comet comet" for n in range(10)], label=False)
    sample = cases([*OTHERS, *(prose("sky", n) for n in range(20))])
    assert kept(fit([*sample, *refused, plain]), [plain]) == [True]


def test_links_that_all_pages_have_change_no_verdict():
    texts = [prose("sky", n) for n in range(3)] + [f"{words(n)} {'A day. ' * n}" for n in range(9)]
    menu = outlinks(slots_of(["/", "/about"]))
    sample = [it._replace(outline=it.outline._replace(links=menu)) for it in cases(texts)]
    assert kept(fit(sample), sample) == [True] * 3 + [False] * 9
    examples = [case._replace(label=True) for case in sample[:3]]
    assert not any(kept(fit(sample[3:], examples), sample[3:]))


def test_links_that_only_tell_a_posts_month_keep_no_page():
    posts = cases([*(prose("sky", n) for n in range(18)), *OTHERS[::3]])
    months = [outlinks(slots_of([f"/{month}/{n}" for n in range(9)])) for month in range(2)]
    is_early = [at % 3 != 0 if at < 18 else at % 3 == 0 for at in range(len(posts))]
    sample = [
        case._replace(outline=case.outline._replace(links=months[early]))
        for case, early in zip(posts, is_early, strict=True)
    ]
    fitted = fit(sample)
    assert fitted.classifier.link_trust < 0.7
    assert kept(fitted, sample) == [True] * 18 + [False] * 30


def test_copies_of_a_page_count_once():
    sample = cases([*OTHERS[::5], prose("sky"), f"{prose('film')} comet"])
    many, one = (
        replace(fit(it).classifier, stamp="") for it in (sample + sample[-1:] * 20, sample)
    )
    assert many.to_bytes() == one.to_bytes()


def test_a_classifier_gives_the_same_verdicts_after_serialisation():
    sample = cases([*OTHERS, prose("sky")]) + cases([prose("sky", 1)], label=False)
    classifier = fit(sample).classifier
    travelled = Classifier.from_bytes(classifier.to_bytes())
    assert travelled.verdicts(COMET, sample) == classifier.verdicts(COMET, sample)


def test_the_first_questions_are_about_uncertain_pages_and_unlike_each_other():
    groups = {
        name: [f"{prose(name, n)} {'comet ' * 3}" for n in range(8)] for name in ("film", "office")
    }
    texts = [
        *OTHERS[:60],
        *(prose("sky", n) for n in range(20)),
        *groups["film"],
        *groups["office"],
    ]
    text_of = {case.outline.digest: text for case, text in zip(cases(texts), texts, strict=True)}
    fitted = fit(cases(texts))
    asked = fitted.posterior.questions(np.ones(len(texts), bool), 0.5)
    first = [text_of[fitted.sample[next(asked)].outline.digest] for _ in range(2)]
    assert [sum(text in group for text in first) for group in groups.values()] == [1, 1]


@pytest.mark.parametrize(("keyword", "word"), [("Chemistry", "chemicals"), ("medicine", "medical")])
def test_a_fields_name_finds_its_adjective(keyword, word):
    assert reading(f"All about {word}.", topic=Topic("t", (keyword,))).matches["t"].score > 0.1


def test_a_keyword_does_not_find_a_word_that_only_begins_like_it():
    topic = Topic("t", ("policy", "culture", "factory"))
    assert not reading("The police, a cult and a factor.", topic=topic).matches["t"].keywords


def test_a_small_edit_leaves_the_reading_but_an_excluded_word_or_a_new_text_does_not():
    topic = replace(COMET, exclude=("horoscope",))
    old = reading(prose("sky"), topic=topic)
    assert steadied(reading(f"{prose('sky')} It rained.", topic=topic), old) == old
    for text in (f"{prose('sky')} A horoscope.", f"{prose('film')} comet"):
        assert steadied(reading(text, topic=topic), old) == reading(text, topic=topic)
