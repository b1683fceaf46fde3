"""Finds the model that `--semantic` names, fetches it once, and checks that it can be run."""

import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from focuscrawl.errors import CrawlError, how_to_install
from focuscrawl.relevance.semantic.layout import LARGE_FILES, SETTINGS, check_settings, lacks

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PACKAGES = ("huggingface_hub", "safetensors", "tokenizers")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def model_name(text: str) -> str:
    """Read the option. A folder is made absolute, since a crawl may be resumed from anywhere."""
    if text and (folder := Path(text).expanduser()).is_dir():
        return str(folder.resolve())
    if text.lower() in ("yes", "true", "on", "1"):  # the bare flag, or a spider argument
        return DEFAULT_MODEL
    if not _HUB_NAME.fullmatch(text):
        raise ValueError("there is no such folder, and a model on the hub is named OWNER/NAME")
    return text


def prepare(model: str, say: Callable[[str], object] = lambda _: None) -> Path:
    """Return the folder of a model that runs, or raise why not. `say` tells of a download."""
    if not all(map(find_spec, _PACKAGES)):
        raise CrawlError(f"--semantic needs an extra: {how_to_install('semantic')}")
    try:
        folder = on_disk(model) or _download(model, say)
        check_settings(folder)
        _try_out(folder)
    except (OSError, ValueError) as error:
        raise CrawlError(f"--semantic {model}: {error}") from None
    return folder


def on_disk(model: str) -> Path | None:
    """Return the folder that `model` names, or its copy in the hub's cache. It never connects."""
    if (folder := Path(model_name(model))).is_absolute():
        return folder
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(model, name) for name in (*SETTINGS, *LARGE_FILES)]
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def _download(model: str, say: Callable[[str], object]) -> Path:
    from huggingface_hub import hf_hub_download

    def fetch(name: str) -> Path:
        try:
            return Path(hf_hub_download(model, name))
        except Exception as error:  # of the hub's client, or of one of its transports
            raise ValueError(_download_error(error, name)) from None

    folder, *_ = [fetch(name).parent for name in SETTINGS]
    check_settings(folder)  # before hundreds of megabytes are spent on it
    say(f"Downloading {model}; later crawls will use the copy")
    for name in LARGE_FILES:
        fetch(name)
    return folder


def _download_error(error: Exception, name: str) -> str:
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    if isinstance(error, RemoteEntryNotFoundError):
        return lacks(name)
    cause = (error.__cause__ or error) if isinstance(error, LocalEntryNotFoundError) else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return f"no such folder, and the hub offers no such model (HTTP {status})"
    first_line = str(cause).strip().partition("\n")[0]
    return f"cannot download it from the hub ({first_line:.150}); a model in a folder needs no hub"


def _try_out(folder: Path) -> None:
    """Run the model once, so that what is wrong with it is said at once."""
    from focuscrawl.relevance.semantic.encoder import Encoder

    for name in LARGE_FILES:
        if not (folder / name).is_file():
            raise ValueError(lacks(name))
    try:
        Encoder(folder).check()
    except KeyError as error:
        raise ValueError(f"its files lack {error}") from None
    except Exception as error:  # the readers of both files have errors of their own
        raise ValueError(f"cannot load it ({error!s:.200})") from None
