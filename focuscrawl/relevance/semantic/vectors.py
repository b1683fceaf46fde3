"""Static word vectors: each word of a fixed list goes through the model once, and is cached.

A crawl then only looks its terms up by their slots, and loads neither the model nor its tokenizer.
"""

import gzip
import os
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import Stemmer
from numpy.typing import NDArray
from platformdirs import user_cache_path

from focuscrawl.errors import CrawlError
from focuscrawl.relevance.reading import slots_of
from focuscrawl.relevance.semantic import models
from focuscrawl.relevance.text.background import load_idf

_EDITION = 1  # raise it when the list of words, or what is done with them, changes
_WIDTH = 128  # principal components
_WORD_TOKENS = 16
_ROW = np.dtype([("slot", "<u4"), ("vector", "<f2", _WIDTH)])


def prepare_vectors(model: str, say: Callable[[str], object] = lambda _: None) -> Path:
    """Return the file of a model's vectors, made if need be. `say` tells of what takes time."""
    file = _file_for(model)
    if file.exists():
        return file
    folder = models.prepare(model, say)
    draft = file.with_suffix(f".{os.getpid()}.npy")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        say(f"Making word vectors from {model}. It takes some minutes, this once")
        np.save(draft, _embedded(folder))
        draft.replace(file)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise CrawlError(f"--semantic {model}: cannot save its word vectors ({error})") from None
    return file


@cache
def read_vectors(file: Path) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the slots, sorted from 0, and a unit vector for each. Slot 0 has zeros."""
    try:
        rows = np.load(file, allow_pickle=False)
        return rows["slot"].astype(np.intp), rows["vector"].astype("f4")
    except (OSError, ValueError, IndexError, EOFError) as error:
        raise CrawlError(f"{file}: cannot read it ({error}); delete it to have it remade") from None


def _file_for(model: str) -> Path:
    """The name covers a local model's file sizes and times, since it may be replaced."""
    parts = sorted(Path(model).rglob("*.*")) if Path(model).is_absolute() else []
    stamps = [(part.name, part.stat().st_size, part.stat().st_mtime_ns) for part in parts]
    key = blake2b(ascii((_EDITION, model, stamps)).encode(), digest_size=8).hexdigest()
    return user_cache_path("focuscrawl") / f"vectors-{key}.npy"


def _embedded(folder: Path) -> NDArray[Any]:
    from focuscrawl.relevance.semantic.encoder import Encoder, unit

    packed = files("focuscrawl.relevance.semantic").joinpath("words.txt.gz").read_bytes()
    english = [it for it in gzip.decompress(packed).decode().splitlines() if it[0] != "#"]
    chinese = [term for term in load_idf() if not term.isascii()]
    encoder, slots, parts = Encoder(folder), [], []
    stems = Stemmer.Stemmer("english").stemWords(english)
    for words, terms in (english, stems), (chinese, chinese):
        vectors = encoder.encode(words, _WORD_TOKENS)
        is_read = vectors.any(1)
        slots.append(np.array(slots_of(terms))[is_read])
        # Centre each language apart: its vectors share an offset of their own.
        parts.append(vectors[is_read] - vectors.sum(0) / max(is_read.sum(), 1))
    centred = np.vstack(parts)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_WIDTH]
    distinct, first = np.unique(np.concatenate(slots), return_index=True)
    rows = np.zeros(len(distinct) + 1, _ROW)
    rows["slot"][1:], rows["vector"][1:, : axes.shape[1]] = distinct, unit(centred[first] @ axes)
    return rows
