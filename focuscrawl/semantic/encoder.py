"""Turns texts into unit vectors, in batches, on one thread."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController
from tokenizers import Tokenizer, Truncation

from focuscrawl.semantic.models import pools_first_token
from focuscrawl.semantic.network import Network, Vectors

_BATCH_TOKENS = 256  # more would fall out of the processor's cache
_LONGEST_TOKEN = 12  # characters, on average; the rest of a text need not be tokenised


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._network = Network(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._first_token = pools_first_token(folder)
        self._threads = ThreadpoolController()

    def encode(self, texts: Sequence[str], most_tokens: int) -> Vectors:
        """Return a row for each text, of which only the start is read."""
        cut = Truncation(min(most_tokens, self._network.longest))
        starts = (text[: most_tokens * _LONGEST_TOKEN] for text in texts)
        tokens = [
            self._tokenizer.encode(_valid(text), padding=None, truncation=cut).ids
            for text in starts
        ]
        vectors = np.empty((len(texts), self._network.width), "f4")
        # Each analyser has a core, and BLAS threads that wait for one only burn time.
        with self._threads.limit(limits=1):
            for batch in _batches([len(text) for text in tokens]):
                states = self._network([tokens[at] for at in batch])
                vectors[batch] = [rows[0] if self._first_token else rows.mean(0) for rows in states]
        return unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()  # the tokeniser refuses lone surrogates


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    batch, tokens = [], 0
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        batch.append(at)
        tokens += lengths[at]
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch
