"""What is marked between two versions of a text."""

import random

import pytest

from focuscrawl.console.diff import compare


def marks(before, after):
    signs = {"removed": "-", "added": "+"}
    return [signs[kind] + text for kind, text in compare(before, after) if kind in signs]


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("same\ntext", "same\ntext", []),
        ("Oolong\n30\nSencha\n45", "Oolong\n45\nSencha\n30", ["-30", "+45", "-45", "+30"]),
        ("It costs 30 yuan.", "It costs 31 yuan.", ["-30", "+31"]),
        ("今年的绿茶更便宜", "今年的红茶更便宜", ["-绿", "+红"]),
        ("one\nthree", "one\ntwo\nthree", ["+two\n"]),
        (
            "We sell green tea here",
            "We buy black coffee here",
            ["-sell green tea", "+buy black coffee"],
        ),
        ("", "new", ["+new"]),
        (
            "茶" * 50_000 + "绿" + "水" * 50_000,
            "茶" * 50_000 + "红" + "水" * 50_000,
            ["-绿", "+红"],
        ),
    ],
    ids=range(8),
)
def test_only_what_differs_is_marked(before, after, marked):
    assert marks(before, after) == marked


def test_the_pieces_spell_both_texts():
    chance = random.Random(1)
    for _ in range(300):
        texts = ["".join(chance.choices("ab 茶\n", k=chance.randrange(30))) for _ in range(2)]
        pieces = compare(*texts)
        for text, other in zip(texts, ("added", "removed"), strict=True):
            assert "".join(piece for kind, piece in pieces if kind != other) == f"{text}\n"
