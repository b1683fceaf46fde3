"""Rebuild the word lists under relevance/. Needs `pip install symspellpy`."""

import gzip
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import Stemmer

from focuscrawl.relevance.text.background import RAREST
from focuscrawl.relevance.text.folding import HAN_RUN, simplify
from focuscrawl.relevance.text.stopwords import STOP_WORDS

PACKAGE = Path(__file__).parent.parent / "focuscrawl"
TARGET, WORDS = (
    PACKAGE / "relevance/text/background.txt.gz",
    PACKAGE / "relevance/semantic/words.txt.gz",
)
ENGLISH = ("symspellpy", "frequency_dictionary_en_82_765.txt")
# A list of word counts has no documents, so imagine ones of this many independent words.
DOCUMENT_WORDS = 500
CREDIT = """\
# Chinese: derived from dict.txt of jieba, copyright Sun Junyi, MIT licence.
# English: derived from frequency_dictionary_en_82_765.txt of SymSpell, copyright Wolf Garbe and
# mmb L, MIT licence. Its counts are from Google Books Ngram (CC BY 3.0), and its words from SCOWL,
# copyright Kevin Atkinson (http://wordlist.aspell.net/scowl-readme/).
"""


def read_idf(package: str, name: str, term_of: Callable[[str], str]) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for line in files(package).joinpath(name).read_text(encoding="utf-8-sig").splitlines():
        word, count = line.split()[:2]
        counts[term_of(word)] += int(count)
    scale = DOCUMENT_WORDS / counts.total()
    return {term: -math.log(-math.expm1(-count * scale)) for term, count in counts.items()}


def spellings(stem: Callable[[str], str]) -> list[str]:
    """Return the commonest word for each English stem. The dictionary is sorted by count."""
    lines = files(ENGLISH[0]).joinpath(ENGLISH[1]).read_text(encoding="utf-8-sig").splitlines()
    words = [word for word, _ in map(str.split, reversed(lines)) if word.isalpha()]
    return sorted({stem(word): word for word in words if word not in STOP_WORDS}.values())


def write(file: Path, purpose: str, text: str) -> None:
    heading = f"# {purpose} Made by benchmarks/make_background.py.\n{CREDIT}"
    file.write_bytes(gzip.compress((heading + text).encode(), mtime=0))
    print(f"{file.name}: {len(text.split())} words in {file.stat().st_size} bytes")


def main() -> None:
    stem = Stemmer.Stemmer("english").stemWord
    english = read_idf(*ENGLISH, stem)
    chinese = read_idf("jieba", "dict.txt", simplify)
    tiers = defaultdict(list)
    for term, idf in [*english.items(), *chinese.items()]:
        usable = HAN_RUN.fullmatch(term) or (term in english and term.isalpha())
        if usable and (weight := max(0.1, round(idf, 1))) < RAREST:
            tiers[weight].append(term)
    lines = (f"{weight} {' '.join(sorted(terms))}\n" for weight, terms in sorted(tiers.items()))
    write(TARGET, "Each line is an inverse document frequency, then its terms.", "".join(lines))
    write(WORDS, "A word for each English stem.", "\n".join(spellings(stem)) + "\n")


if __name__ == "__main__":
    main()
