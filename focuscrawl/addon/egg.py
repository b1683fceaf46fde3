"""Finds topic, site and seed files in the egg (a zip file) that scrapyd runs a project from."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, is_zipfile

import focuscrawl
from focuscrawl.config.options import SPECS
from focuscrawl.config.textfile import is_file
from focuscrawl.errors import CrawlError


def deployed_egg() -> Path | None:
    """Return the egg of a Scrapy project on the module path, where scrapyd puts it last."""
    for entry in reversed(sys.path):
        if entry.endswith(".egg") and is_zipfile(entry):
            with ZipFile(entry) as egg:
                listed = "EGG-INFO/entry_points.txt"
                if listed in egg.namelist() and b"[scrapy]" in egg.read(listed):
                    return Path(entry).resolve()
    return None


def shadowing() -> str | None:
    """Return a warning if the egg brings a focuscrawl, but another one is running."""
    path, running = deployed_egg(), Path(focuscrawl.__file__).resolve().parent
    if path is None or running.is_relative_to(path):
        return None
    with ZipFile(path) as egg:
        if "focuscrawl/__init__.py" not in egg.namelist():
            return None
    return (
        f"The focuscrawl in the egg {path} is NOT running: the installed copy in {running} "
        f"(version {focuscrawl.__version__}) shadows it. To run what you deploy, "
        "`pip uninstall focuscrawl` where scrapyd runs; its dependencies stay."
    )


@contextmanager
def with_egg_files(arguments: Mapping[str, object]) -> Iterator[Mapping[str, object]]:
    """Let file arguments that are not on the disk name files in the egg, unpacked meanwhile."""
    path = deployed_egg()
    if path is None:
        yield arguments
        return
    with ZipFile(path) as egg, TemporaryDirectory() as folder:
        members = [name for name in egg.namelist() if not name.endswith((".py", ".pyc", "/"))]

        def located(name: str) -> str:
            found = None if is_file(name) else _member(name.strip(), members)
            return str(Path(folder, found)) if found else name

        changed = {
            option: ",".join(map(located, value.split(",")))
            for option, value in arguments.items()
            if isinstance(value, str) and option in SPECS and "FILE" in SPECS[option].metavar
        }
        if any(arguments[option] != value for option, value in changed.items()):
            egg.extractall(folder, members)  # a topic file may name others beside it
        try:
            yield {**arguments, **changed}
        except CrawlError as error:
            message = str(error).replace(folder, str(path))
            if isinstance(error.__cause__, FileNotFoundError) and str(path) not in message:
                message += f"; nor is it in {path}, which holds only the packages' data files"
            raise CrawlError(message) from None


def _member(name: str, members: list[str]) -> str | None:
    """The end of a path is enough, since `spiders/` is `focuscrawl/spiders/` in the egg."""
    name = os.path.normpath(name)
    found = [name] if name in members else [it for it in members if it.endswith(f"/{name}")]
    if len(found) > 1:
        raise CrawlError(f"{name}: the egg has several such files: {', '.join(found)}")
    return found[0] if found else None
