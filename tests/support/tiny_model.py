"""A small BERT in a folder. Words of one subject have like vectors, in English and in Chinese."""

import json
from itertools import chain

import numpy as np
from safetensors.numpy import save_file

from support.subjects import WORDS

WIDTH, HEADS, LAYERS, POSITIONS = 32, 4, 2, 40
SUBJECTS = {name: words.split() for name, words in WORDS.items()}
SUBJECTS["sky"] += ["星", "月"]
SUBJECTS["bread"] += ["面", "饼"]
PLAIN = "[UNK] [CLS] [SEP] this is about the and . home news city 书 水 钱"
VOCABULARY = [*PLAIN.split(), *chain.from_iterable(SUBJECTS.values())]


def weights(mixing=0.02):
    """With little `mixing`, the layers leave each word's vector much as it is."""
    chance = np.random.default_rng(0)

    def normal(*shape, scale=1.0):
        return (scale * chance.standard_normal(shape)).astype("f4")

    # Each subject has an axis of its own; plain words lie among the other axes.
    words = normal(len(VOCABULARY), WIDTH, scale=0.1)
    words[: len(PLAIN.split()), -1] += 3
    for axis, members in enumerate(SUBJECTS.values()):
        words[[VOCABULARY.index(word) for word in members], axis] += 3
    tensors = {
        "embeddings.word_embeddings.weight": words,
        "embeddings.position_embeddings.weight": normal(POSITIONS, WIDTH, scale=mixing),
        "embeddings.token_type_embeddings.weight": normal(2, WIDTH, scale=mixing),
    }
    square = ("attention.self.query", "attention.self.key", "attention.self.value")
    shapes = dict.fromkeys((*square, "attention.output.dense"), (WIDTH, WIDTH))
    shapes |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in shapes.items():
            tensors[f"{layer}.{name}.weight"] = normal(*shape, scale=mixing)
            tensors[f"{layer}.{name}.bias"] = normal(shape[0], scale=mixing)
    for name in norms:
        tensors[f"{name}.LayerNorm.weight"] = 1 + normal(WIDTH, scale=mixing)
        tensors[f"{name}.LayerNorm.bias"] = normal(WIDTH, scale=mixing)
    return tensors


def build(folder, tensors=None, pooling="mean_tokens"):
    (folder / "1_Pooling").mkdir(parents=True)
    save_file(tensors or weights(), folder / "model.safetensors")
    files = {
        "config.json": {
            "model_type": "bert",
            "hidden_size": WIDTH,
            "num_attention_heads": HEADS,
            "num_hidden_layers": LAYERS,
        },
        "modules.json": [
            {"type": f"sentence_transformers.models.{step}"} for step in ("Transformer", "Pooling")
        ],
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {
                "type": "BertNormalizer",
                "clean_text": True,
                "handle_chinese_chars": True,
                "strip_accents": None,
                "lowercase": True,
            },
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
                "vocab": {word: number for number, word in enumerate(VOCABULARY)},
            },
        },
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder
