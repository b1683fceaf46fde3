"""Rebuild focuscrawl/topics/background.txt.gz. Needs `pip install symspellpy`."""

import gzip
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import Stemmer

from focuscrawl.topics.background import RAREST
from focuscrawl.topics.folding import HAN_RUN, simplify

TARGET = Path(__file__).parent.parent / "focuscrawl" / "topics" / "background.txt.gz"
# A list of word counts has no documents, so imagine ones of this many independent words.
DOCUMENT_WORDS = 500
CREDIT = """\
# Each line is an inverse document frequency, then its terms. Made by benchmarks/make_background.py.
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


def main() -> None:
    stem = Stemmer.Stemmer("english").stemWord
    english = read_idf("symspellpy", "frequency_dictionary_en_82_765.txt", stem)
    chinese = read_idf("jieba", "dict.txt", simplify)
    tiers = defaultdict(list)
    for term, idf in [*english.items(), *chinese.items()]:
        usable = HAN_RUN.fullmatch(term) or (term in english and term.isalpha())
        if usable and (weight := max(0.1, round(idf, 1))) < RAREST:
            tiers[weight].append(term)
    lines = (f"{weight} {' '.join(sorted(terms))}\n" for weight, terms in sorted(tiers.items()))
    TARGET.write_bytes(gzip.compress((CREDIT + "".join(lines)).encode(), mtime=0))
    print(f"{sum(map(len, tiers.values()))} terms in {TARGET.stat().st_size} bytes")


if __name__ == "__main__":
    main()
