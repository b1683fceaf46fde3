"""What a model's folder must hold: the sentence-transformers layout, with safetensors weights.

Only JSON and safetensors files are read, so a model can run no code of its own.
"""

import json
import re
from pathlib import Path
from typing import Any

KINDS = ("bert", "mpnet", "roberta", "xlm-roberta")
_POOLING = "1_Pooling/config.json"
SETTINGS = ("config.json", "modules.json", _POOLING)
LARGE_FILES = ("tokenizer.json", "model.safetensors")


def check_settings(folder: Path) -> None:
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
    if pooling(folder) not in (["mean"], ["cls"]):
        raise ValueError("its pooling is neither the mean nor the first token")


def lacks(name: str) -> str:
    if name == "model.safetensors":
        return f"it has no {name}; pickled weights are never loaded, since they can run code"
    return f"it has no {name}; a model in the sentence-transformers format is needed"


def pooling(folder: Path) -> list[object]:
    settings = _json(folder, _POOLING, dict)
    if "pooling_mode" in settings:
        return [settings["pooling_mode"]]
    modes = (key for key, on in settings.items() if on and key.startswith("pooling_mode_"))
    return [re.sub("^pooling_mode_|_tokens?$", "", key) for key in modes]


def _json(folder: Path, name: str, shape: type) -> Any:
    try:
        content = json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        raise ValueError(lacks(name)) from None
    except ValueError as error:
        raise ValueError(f"cannot read {folder / name} ({error})") from None
    if not isinstance(content, shape):
        raise ValueError(f"cannot read {folder / name} (not a model's settings)")
    return content
