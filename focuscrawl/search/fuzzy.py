"""Words that are a slip or two of the finger apart."""

from functools import lru_cache
from string import ascii_lowercase

from focuscrawl.search.tokens import analyzer


@lru_cache(maxsize=64)
def near_stems(word: str) -> frozenset[str]:
    """The stems of all words one edit away.

    The index holds stems, and a slip can change how a word is stemmed: `conditoin` is one edit
    from `condition`, but three from `condit`.
    """
    near = {word}
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + new + rest for new in ascii_lowercase for rest in (tail, tail[1:])}
    return frozenset(analyzer().analyze(" ".join(near)))


def is_within(one: str, other: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two neighbours."""
    if abs(len(one) - len(other)) > edits:
        return False
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    if not one or not other:
        return True
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return edits > 0 and any(is_within(*rest, edits - 1) for rest in rests)
