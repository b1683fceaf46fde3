"""The forward pass of a BERT-like network, in NumPy.

PyTorch from PyPI takes gigabytes, and ONNX Runtime needs a file that many models lack. Texts are
laid end to end, so that no time goes to padding.
"""

import json
from collections.abc import Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Vectors = NDArray[np.float32]

# MPNet's names for the parts of a layer.
_RENAMED = {
    "attention.attn.q": "attention.self.query",
    "attention.attn.k": "attention.self.key",
    "attention.attn.v": "attention.self.value",
    "attention.attn.o": "attention.output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}
_WORDS = "embeddings.word_embeddings.weight"


class Network:
    """A transformer encoder, loaded from safetensors weights."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.width: int = config["hidden_size"]
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        file: Any = safe_open(folder / "model.safetensors", "np")
        # A multilingual model is mostly this table. It stays on disk, shared by all processes.
        self._table = file.get_slice(_WORDS)
        self.words: int = self._table.get_shape()[0]
        self._weights = {
            _bert_name(name): file.get_tensor(name).astype("f4", copy=False)
            for name in set(file.keys()) - {_WORDS}
        }
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self._positions = self._weights["embeddings.position_embeddings.weight"][first:]
        if (kinds := self._weights.get("embeddings.token_type_embeddings.weight")) is not None:
            self._positions = self._positions + kinds[0]
        self.longest = len(self._positions)

    def __call__(self, texts: Sequence[Sequence[int]]) -> list[Vectors]:
        """Return each text's token vectors. It is quickest with texts sorted by length."""
        lengths = [len(text) for text in texts]
        rows = [self._table[token : token + 1] for token in chain.from_iterable(texts)]
        state = np.vstack(rows) + np.vstack([self._positions[:length] for length in lengths])
        state = self._normed(state, "embeddings")
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attention(state, lengths, f"{layer}.attention.self")
            state += self._linear(attended, f"{layer}.attention.output.dense")
            state = self._normed(state, f"{layer}.attention.output")
            inner = _gelu(self._linear(state, f"{layer}.intermediate.dense"))
            state += self._linear(inner, f"{layer}.output.dense")
            state = self._normed(state, f"{layer}.output")
        return np.split(state, np.cumsum(lengths)[:-1])

    def _linear(self, state: Vectors, name: str) -> Vectors:
        result: Vectors = state @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normed(self, state: Vectors, name: str) -> Vectors:
        state -= state.mean(1, keepdims=True)
        state /= np.sqrt(np.square(state).mean(1, keepdims=True) + self._epsilon)
        state *= self._weights[f"{name}.LayerNorm.weight"]
        state += self._weights[f"{name}.LayerNorm.bias"]
        return state

    def _attention(self, state: Vectors, lengths: list[int], name: str) -> Vectors:
        parts = [self._linear(state, f"{name}.{part}") for part in ("query", "key", "value")]
        size, start = self.width // self._heads, 0
        attended = np.empty_like(state)
        for length, texts in groupby(lengths):
            span = slice(start, start := start + length * len(list(texts)))
            query, key, value = (
                part[span].reshape(-1, length, self._heads, size).swapaxes(1, 2) for part in parts
            )
            scores = query @ key.swapaxes(2, 3) * size**-0.5
            if (biases := self._weights.get("encoder.relative_attention_bias.weight")) is not None:
                scores += biases.T[:, _distance_buckets(length)]
            scores = np.exp(scores - scores.max(3, keepdims=True))
            mixed = scores @ value / scores.sum(3, keepdims=True)
            attended[span] = mixed.swapaxes(1, 2).reshape(-1, self.width)
        return attended


def _bert_name(name: str) -> str:
    for theirs, ours in _RENAMED.items():
        name = name.replace(theirs, ours)
    return name


def _gelu(values: Vectors) -> Vectors:
    """The tanh form, since NumPy has no `erf`. In place, as these are the largest arrays."""
    gate = np.square(values)
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate


def _distance_buckets(length: int) -> NDArray[np.intp]:
    """MPNet's 16 classes of distance each way: exact up to 8 tokens, then logarithmic up to 128."""
    ahead = np.arange(length) - np.arange(length)[:, None]
    distance = np.abs(ahead)
    far = 8 + (2 * np.log2(distance.clip(8) / 8)).astype(np.intp)
    buckets: NDArray[np.intp] = np.where(distance < 8, distance, far.clip(max=15))
    buckets[ahead > 0] += 16
    return buckets
