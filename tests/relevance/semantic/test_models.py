"""A model is fetched once and tried out, and whatever is wrong with it is said in a line."""

import json
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save_file

from focuscrawl.errors import CrawlError
from focuscrawl.relevance.semantic.models import model_name, prepare
from support.tiny_model import weights

PREPARE = """
import sys
from focuscrawl.errors import CrawlError
from focuscrawl.relevance.semantic.models import prepare
for model in sys.argv[1:]:
    try:
        prepare(model, print)
        print("ready")
    except CrawlError as error:
        print(error)
"""


def configured(**changes):
    def change(folder):
        file = folder / "config.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))

    return change


def without(name):
    return lambda folder: (folder / name).unlink()


def holding(name, text):
    return lambda folder: (folder / name).write_text(text)


def with_words(change):
    name = "embeddings.word_embeddings.weight"
    tensors = weights() | {name: change(weights()[name])}
    return lambda folder: save_file(tensors, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (without("config.json"), "no config.json"),
        (without("tokenizer.json"), "no tokenizer.json"),
        (without("model.safetensors"), "pickled weights are never loaded"),
        (holding("config.json", "{"), "cannot read .*config.json"),
        (holding("config.json", "[]"), "cannot read .*config.json"),
        (holding("tokenizer.json", "{}"), "cannot load it"),
        (holding("model.safetensors", "version https://git-lfs"), "cannot load it"),
        (holding("modules.json", '[{"type": "models.Dense"}]'), "'Dense' module"),
        (holding("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}'), "pooling"),
        (configured(model_type="gpt2"), "its type is 'gpt2'"),
        (configured(hidden_act="relu"), "only 'gelu'"),
        (configured(num_hidden_layers=3), "lack 'encoder.layer.2"),
        (configured(num_attention_heads=5), "cannot load it"),
        (with_words(lambda words: words[:9]), "weights for 9"),
        (with_words(lambda words: words * np.nan), "no numbers"),
    ],
)
def test_a_broken_folder_is_refused(model, damage, complaint):
    prepare(str(model))
    damage(model)
    with pytest.raises(CrawlError, match=f"^--semantic .*{complaint}"):
        prepare(str(model))


@pytest.mark.parametrize("name", ["", "MiniLM", "/no/such", "../no", "a/b/c", "http://a/b"])
def test_what_is_neither_a_folder_nor_a_name_is_refused(name):
    with pytest.raises(CrawlError, match="no such folder"):
        prepare(name)


def test_a_folder_is_remembered_by_its_full_path(model, monkeypatch):
    monkeypatch.chdir(model.parent)
    assert model_name("model") == str(model.resolve())
    assert model_name("owner/model") == "owner/model"


def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(CrawlError, match=r"pip install -e '\.\[semantic\]'"):
        prepare(str(model))


@pytest.fixture
def hub(model):
    """A hub that has the model as `good/model`, and without its weights as `bare/model`."""
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, _, file = self.path[1:].partition("/resolve/")
            file = file.partition("/")[2]
            known = name in ("good/model", "bare/model")
            found = known and (name, file) != ("bare/model", "model.safetensors")
            body = (model / file).read_bytes() if found else b""
            self.send_response(200 if found else 404)
            if not found:
                self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("ETag", f'"{zlib.crc32(body):x}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            sent.append(name)
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()


def test_a_model_is_fetched_from_the_hub_once(hub, product):
    address, asked = hub

    def prepared(*names, offline=0):
        cache = product.home / "hub"
        env = {"HF_ENDPOINT": address, "HF_HOME": cache, "HF_HUB_CACHE": cache}
        env |= {"HF_HUB_OFFLINE": offline, "HF_TOKEN": ""}
        done = product.finish(product.start("python", "-c", PREPARE, *names, env=env))
        return done.stdout.splitlines()

    downloading, ready, unknown, _, bare = prepared("good/model", "no/model", "bare/model")
    assert (downloading.split(";")[0], ready) == ("Downloading good/model", "ready")
    assert "the hub offers no such model" in unknown
    assert "it has no model.safetensors" in bare

    asked.clear()
    assert prepared("good/model") == ["ready"]
    assert "a model in a folder needs no hub" in prepared("other/model", offline=1)[0]
    assert not asked
