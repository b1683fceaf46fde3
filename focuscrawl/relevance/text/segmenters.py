"""Two ways to cut Chinese into words with jieba's dictionary."""

import warnings
from collections.abc import Callable
from functools import cache
from importlib.resources import files

# Takes the text, and whether to guess at words that the dictionary lacks.
Segmenter = Callable[[str, bool], list[str]]


@cache
def load_segmenter(name: str) -> Segmenter:
    """Load a dictionary, once per process. Nothing adds to it, so tokenizers can share it."""
    if name == "rjieba":
        import rjieba

        return rjieba.cut

    with warnings.catch_warnings():
        # jieba imports pkg_resources and has stray escapes in its patterns.
        warnings.simplefilter("ignore")
        import jieba

    # jieba's own start-up logs to standard error, and unmarshals a cache that any user of the
    # temp folder could have written. Building the table here avoids both.
    tokenizer = jieba.Tokenizer()
    with files("jieba").joinpath("dict.txt").open("rb") as dictionary:
        tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(dictionary)
    tokenizer.initialized = True
    return lambda text, guess: list(tokenizer.cut(text, HMM=guess))
