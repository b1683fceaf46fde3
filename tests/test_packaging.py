"""The wheel holds everything, and only `focuscrawl`."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

from support.product import environment
from support.shared import ROOT
from support.web import page

SOURCES = ("focuscrawl", "middlewares", "pipelines", "spiders")


def run(*command, **more):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_wheel_runs_outside_the_checkout(tmp_path, serve):
    copy, home = tmp_path / "copy", tmp_path / "venv"
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    sources = {path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file()}
    for file in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, copy)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
    (wheel,) = (copy / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {f"focuscrawl/{name.removeprefix('focuscrawl/')}" for name in sources}

    # The new environment borrows our dependencies, but not our editable install.
    venv.create(home)
    python = home / "bin" / "python"
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (
        "恒星" in run(home / "bin" / "focuscrawl", "demo", cwd=tmp_path, env=environment()).stdout
    )
    site = serve({"/": page()})
    arguments = ("-aout=out", "-adelay=0", f"-aseeds={site.url()}", "-anetworks=127.0.0.1")
    env = environment(SCRAPY_SETTINGS_MODULE="focuscrawl.settings")
    done = run(python, "-m", "scrapy", "crawl", "topic_spider", *arguments, cwd=tmp_path, env=env)
    assert "kept 1" in done.stderr
