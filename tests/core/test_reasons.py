import json
import pickle
from pathlib import Path
from string import Formatter

import pytest

from focuscrawl.core.messages import Code, catalogue
from focuscrawl.core.reasons import NO_REASON, Reason

NOT_FOUND = Reason(Code.HTTP, 404)


def parameters(template):
    return [part[1:] for part in Formatter().parse(template) if part[1] is not None]


def example(code):
    values = [
        NOT_FOUND if conversion else "甲,b" if not spec else 1234 if spec[-1] == "d" else 0.25
        for _, spec, conversion in parameters(catalogue()["en"][code])
    ]
    return Reason(code, *values)


def test_every_code_has_both_languages_with_the_same_parameters():
    english, chinese = catalogue()["en"], catalogue()["zh"]
    assert list(english) == list(chinese) == list(Code)
    for code in Code:
        found = parameters(english[code])
        assert [place for place, *_ in found] == list(map(str, range(len(found)))), code
        assert sorted(parameters(chinese[code])) == found, code
        # reasons.js knows no other formats.
        assert {spec for _, spec, _ in found} <= {"", "d", ",d", "g", ".2f", "+.2f"}, code


def test_every_reason_comes_back_from_its_stored_form_its_sentence_and_a_pickle():
    for reason in [NO_REASON, *map(example, Code)]:
        assert Reason.load(reason.stored) == reason
        assert Reason.load(str(reason)) == reason
        assert pickle.loads(pickle.dumps(reason)) == reason


def test_the_templates_that_old_folders_are_parsed_by_stay_as_they_were():
    old = json.loads(Path(__file__).with_name("format2_templates.json").read_text("utf-8"))
    assert {code: catalogue()["en"][code] for code in old} == old


def test_reasons_nest():
    reason = Reason(Code.GONE, Reason(Code.LEADS_TO, NOT_FOUND))
    assert str(reason) == "gone: it redirects to HTTP 404"
    assert reason.stored == 'gone[["leads_to",["http",404]]]'
    verdict = Reason.parse("matches comet, star and 2 more; learned words orbit")
    assert verdict.params == (
        Reason(Code.MANY_KEYWORDS, "comet, star", 2),
        Reason(Code.LEARNED_WORDS, "orbit"),
    )


@pytest.mark.parametrize(
    "text",
    ["Server disconnected", "denied", "[Errno 104] reset", "HTTP 007", "http[", "{0}", "a; " * 999],
)
def test_an_old_sentence_that_matches_no_template_stays_as_text(text):
    assert Reason.load(text) == Reason(Code.TEXT, text)
    assert str(Reason.load(text)) == text


def test_an_exception_gives_its_reason():
    assert Reason.of(ValueError(NOT_FOUND)) is NOT_FOUND
    assert Reason.of(OSError(2, "lost")) == Reason(Code.TEXT, "[Errno 2] lost")
