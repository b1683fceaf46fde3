"""Turns texts into unit vectors, in batches, on all cores."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController
from tokenizers import Tokenizer, Truncation

from focuscrawl.relevance.semantic.layout import pooling
from focuscrawl.relevance.semantic.network import Network, Vectors

_BATCH_TOKENS = 256  # more would fall out of the processor's cache
_LONGEST_TOKEN = 12  # characters, on average; the rest of a text need not be tokenised
_MOST_UNKNOWN = 0.3  # share of a text's tokens


class Encoder:
    """A sentence-transformers model: its tokenizer, its network and its pooling."""

    def __init__(self, folder: Path) -> None:
        self._network = Network(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._unknown = {self._tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        self._markers = len(self._tokens("", 8))  # special tokens, such as [CLS] and [SEP]
        self._first_token = pooling(folder) == ["cls"]
        self._threads = ThreadpoolController()
        self.width = self._network.width

    def encode(self, texts: Sequence[str], most_tokens: int) -> Vectors:
        """Return a row for the start of each text. It is zero if the model cannot read the text."""
        tokens = [self._tokens(text, most_tokens) for text in texts]
        lengths = {at: len(text) for at, text in enumerate(tokens) if self._is_legible(text)}
        vectors = np.zeros((len(texts), self.width), "f4")

        def run(batch: list[int]) -> None:
            states = self._network([tokens[at] for at in batch])
            vectors[batch] = [rows[0] if self._first_token else rows.mean(0) for rows in states]

        # A thread for each batch keeps the cores busier than BLAS's threads for each product.
        with self._threads.limit(limits=1), ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(run, _batches(lengths)))
        return unit(vectors)

    def check(self) -> None:
        """Raise an error if the files do not fit together."""
        words = self._tokenizer.get_vocab_size()
        if words > self._network.words:
            raise ValueError(f"{words} tokens, but weights for {self._network.words}")
        if not np.isfinite(self._network([[0, words - 1]])).all():
            raise ValueError("its weights give no numbers")

    def _tokens(self, text: str, most: int) -> list[int]:
        # The tokeniser refuses lone surrogates.
        start = text[: most * _LONGEST_TOKEN].encode(errors="replace").decode()
        cut = Truncation(min(most, self._network.longest))
        return self._tokenizer.encode(start, padding=None, truncation=cut).ids

    def _is_legible(self, tokens: list[int]) -> bool:
        """To an English model all Chinese texts look alike, and so would seem to mean the same."""
        unknown = sum(token in self._unknown for token in tokens)
        return unknown < _MOST_UNKNOWN * (len(tokens) - self._markers)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def _batches(lengths: dict[int, int]) -> Iterator[list[int]]:
    batch, tokens = [], 0
    for at in sorted(lengths, key=lengths.__getitem__):
        batch.append(at)
        tokens += lengths[at]
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch
