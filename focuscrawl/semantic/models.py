"""Finds the model that `--semantic` names, fetches it once, and checks that it can be run.

Only JSON and safetensors files are fetched or read, so a model can run no code of its own.
"""

import json
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from focuscrawl.errors import CrawlError

KINDS = ("bert", "mpnet", "roberta", "xlm-roberta")
_PACKAGES = ("huggingface_hub", "safetensors", "threadpoolctl", "tokenizers")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_POOLING = "1_Pooling/config.json"
_SETTINGS = ("config.json", "modules.json", _POOLING)
_LARGE = ("tokenizer.json", "model.safetensors")


def model_name(text: str) -> str:
    """Read the option. A folder is made absolute, since a crawl may be resumed from anywhere."""
    if (folder := Path(text).expanduser()).is_dir():
        return str(folder.resolve())
    if not _HUB_NAME.fullmatch(text):
        raise ValueError("there is no such folder, and a model on the hub is named OWNER/NAME")
    return text


def prepare(model: str, say: Callable[[str], object] = lambda _: None) -> None:
    """Make `model` ready for the analysers, or raise why not. `say` tells of a download."""
    if not all(map(find_spec, _PACKAGES)):
        raise CrawlError("--semantic needs an extra: run pip install '.[semantic]' in the clone")
    try:
        folder = on_disk(model) or _download(model, say)
        _check_settings(folder)
        _check_files(folder)
    except (OSError, ValueError) as error:
        raise CrawlError(f"--semantic {model}: {error}") from None


def on_disk(model: str) -> Path | None:
    """Return the folder that `model` names, or its copy in the hub's cache. It never connects."""
    if (folder := Path(model_name(model))).is_absolute():
        return folder
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(model, name) for name in (*_SETTINGS, *_LARGE)]
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def pools_first_token(folder: Path) -> bool:
    return _pooling(folder) == ["cls"]


def _download(model: str, say: Callable[[str], object]) -> Path:
    from huggingface_hub import hf_hub_download

    def fetch(name: str) -> Path:
        try:
            return Path(hf_hub_download(model, name))
        except Exception as error:  # of the hub's client, or of one of its transports
            raise ValueError(_hub_trouble(error, name)) from None

    folder, *_ = [fetch(name).parent for name in _SETTINGS]
    _check_settings(folder)  # before hundreds of megabytes are spent on it
    say(f"Downloading {model}; later crawls will use the copy")
    for name in _LARGE:
        fetch(name)
    return folder


def _hub_trouble(error: Exception, name: str) -> str:
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    if isinstance(error, RemoteEntryNotFoundError):
        return _lacks(name)
    cause = (error.__cause__ or error) if isinstance(error, LocalEntryNotFoundError) else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return f"no such folder, and the hub offers no such model (HTTP {status})"
    first_line = str(cause).strip().partition("\n")[0]
    return f"cannot download it from the hub ({first_line:.150}); a model in a folder needs no hub"


def _lacks(name: str) -> str:
    if name == "model.safetensors":
        return f"it has no {name}; pickled weights are never loaded, since they can run code"
    return f"it has no {name}; a model in the sentence-transformers format is needed"


def _check_settings(folder: Path) -> None:
    config = _json(folder, "config.json", dict)
    if (kind := config.get("model_type")) not in KINDS:
        raise ValueError(f"its type is {kind!r}, not one of {', '.join(KINDS)}")
    for key, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if config.get(key, usual) != usual:
            raise ValueError(f"its {key} is {config[key]!r}, and only {usual!r} can be run")
    for module in _json(folder, "modules.json", list):
        step = str(module.get("type") if isinstance(module, dict) else module).rpartition(".")[2]
        if step not in ("Transformer", "Pooling", "Normalize"):
            raise ValueError(f"its {step!r} module cannot be run")
    if _pooling(folder) not in (["mean"], ["cls"]):
        raise ValueError("its pooling is neither the mean nor the first token")


def _pooling(folder: Path) -> list[object]:
    settings = _json(folder, _POOLING, dict)
    if "pooling_mode" in settings:
        return [settings["pooling_mode"]]
    modes = (key for key, on in settings.items() if on and key.startswith("pooling_mode_"))
    return [re.sub("^pooling_mode_|_tokens?$", "", key) for key in modes]


def _check_files(folder: Path) -> None:
    """Look at the weights' header alone: to load them would take a second."""
    from safetensors import SafetensorError, safe_open

    for name in _LARGE:
        if not (folder / name).is_file():
            raise ValueError(_lacks(name))
    try:
        with safe_open(folder / "model.safetensors", "np") as file:
            number = file.get_slice("embeddings.word_embeddings.weight").get_dtype()
    except SafetensorError as error:
        raise ValueError(f"cannot read {folder / 'model.safetensors'} ({error})") from None
    if number not in ("F16", "F32"):
        raise ValueError(f"its weights are {number}, and only F16 or F32 can be run")


def _json(folder: Path, name: str, shape: type) -> Any:
    try:
        content = json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        raise ValueError(_lacks(name)) from None
    except ValueError as error:
        raise ValueError(f"cannot read {folder / name} ({error})") from None
    if not isinstance(content, shape):
        raise ValueError(f"cannot read {folder / name} (not a model's settings)")
    return content
