"""The NumPy network gives the vectors that the model's own code would."""

import math

import numpy as np
import pytest

from focuscrawl.relevance.semantic.encoder import Encoder
from focuscrawl.relevance.semantic.models import on_disk
from support.tiny_model import HEADS, LAYERS, POSITIONS, VOCABULARY, WIDTH, build, weights

TEXTS = ["comet", "the comet and the oven", "rye", "dough yeast", "星 月", "orbit " * 30] * 8


def textbook_bert(tensors, text):
    """One text and one head at a time, with the exact GELU."""

    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1)[:, None]) / x.std(1)[:, None]
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    ids = [VOCABULARY.index(word) for word in ("[CLS]", *text.split(), "[SEP]")]
    x = tensors["embeddings.word_embeddings.weight"][ids].astype(float)
    x += tensors["embeddings.position_embeddings.weight"][: len(ids)]
    x = norm(x + tensors["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = (linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = []
        for query, key, value in zip(*(np.hsplit(part, HEADS) for part in parts), strict=True):
            odds = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
            heads.append(odds / odds.sum(1)[:, None] @ value)
        x += linear(np.hstack(heads), f"{layer}.attention.output.dense")
        x = norm(x, f"{layer}.attention.output")
        inner = linear(x, f"{layer}.intermediate.dense")
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(x + linear(inner, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
@pytest.mark.parametrize("number", ["f4", "f2"])
def test_batches_give_the_vectors_of_a_textbook_bert(tmp_path, pooling, number):
    tensors = {name: values.astype(number) for name, values in weights(mixing=0.3).items()}
    vectors = Encoder(build(tmp_path, tensors, pooling)).encode(TEXTS, POSITIONS)
    for text, vector in zip(TEXTS, vectors, strict=True):
        states = textbook_bert(tensors, text)
        expected = states[0] if pooling == "cls_token" else states.mean(0)
        assert vector == pytest.approx(expected / np.linalg.norm(expected), abs=2e-3)


def test_only_the_start_of_a_text_is_read(model):
    encoder = Encoder(model)
    long, start = encoder.encode(["comet " * 6 + "oven " * 10**6, "comet " * 6], 8)
    assert long == pytest.approx(start, abs=1e-5)
    assert encoder.encode(["comet " * 1000], 10 * POSITIONS).any()


def test_a_text_that_the_model_cannot_read_has_no_vector(model):
    texts = ["", " \n", "线程和互斥锁", "\ud800", "the comet and the zzz"]
    assert Encoder(model).encode(texts, 16).any(1).tolist() == [False] * 4 + [True]


# The cosines that the sentence-transformers manual prints for these sentences.
@pytest.mark.parametrize(
    ("name", "cosines"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", (0.6660, 0.1046, 0.1411)),
        ("sentence-transformers/all-mpnet-base-v2", (0.6817, 0.0492, 0.0421)),
    ],
)
def test_real_models_give_their_published_cosines(name, cosines):
    if (folder := on_disk(name)) is None:
        pytest.skip(f"the model is not in the hub's cache; a crawl with --semantic {name} gets it")
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    weather, sun, stadium = Encoder(folder).encode(texts, 16)
    assert (weather @ sun, weather @ stadium, sun @ stadium) == pytest.approx(cosines, abs=2e-3)
