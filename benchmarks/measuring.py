"""Runs a crawler against a served web, and measures its whole process tree."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from webs import Served

FOCUSCRAWL = (sys.executable, "-m", "focuscrawl")
CRAWL = (*FOCUSCRAWL, "crawl", "--out", "out", "--networks", "127.0.0.0/8")
_SAMPLE_EVERY = 0.25

# pip has done so for the peers, and would for us if this were no editable install.
for _folder in ("focuscrawl", "middlewares", "pipelines", "spiders"):
    compileall.compile_dir(Path(__file__).resolve().parents[1] / _folder, quiet=1)


class Sample(NamedTuple):
    seconds: float
    pages: int
    megabytes: float  # the resident memory of all processes, added up
    writer_megabytes: float  # that of the one which has the writer


class Run(NamedTuple):
    pages: int
    cpu: float  # seconds, with start-up and shutdown
    seconds: float
    samples: list[Sample]
    megabytes: float
    kilobytes_per_page: float

    @property
    def ms_per_page(self) -> float:
        return 1000 * self.cpu / self.pages

    @property
    def pages_per_second(self) -> float:
        return self.pages / self.seconds


def confined(command: Sequence[object], served: Served, home: str) -> dict[str, str]:
    """What a peer asks of any other host goes to the served web, which counts and refuses it."""
    kept = {name: it for name, it in os.environ.items() if not name.lower().endswith("_proxy")}
    if tuple(command[: len(CRAWL)]) == CRAWL:  # it has --networks
        return kept
    proxy = {f"{scheme}_proxy": served.url("") for scheme in ("http", "https", "all")}
    proxy["no_proxy"] = "127.0.0.1"
    shouted = {name.upper(): value for name, value in proxy.items()}
    offline = {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return kept | proxy | shouted | offline | {"CRAWL4_AI_BASE_DIRECTORY": home}


def measure(
    command: Sequence[object],
    served: Served,
    *,
    stop_at: int | None = None,
    time_limit: float = 3600,
    cores: set[int] | None = None,
    home: Path | None = None,
) -> Run:
    """`stop_at` ends a crawler that has no page limit of its own."""
    first, escapes, sent, samples = served.pages, served.escapes, served.bytes_sent, []
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile() as log,
        ExitStack() as end,
    ):
        began = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=home or scratch,
            env=confined(command, served, scratch),
            stdout=log,
            stderr=log,
            preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
        )
        end.callback(process.kill)  # if we are interrupted
        tree, was_stopped = psutil.Process(process.pid), False
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            seconds, pages = time.monotonic() - began, served.pages - first
            if seconds >= len(samples) * _SAMPLE_EVERY:
                samples.append(Sample(seconds, pages, *_megabytes(tree)))
            if not was_stopped and (seconds > time_limit or pages >= (stop_at or pages + 1)):
                tree.terminate()
                was_stopped = True
            time.sleep(0.005 if stop_at else 0.02)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        seconds, pages = time.monotonic() - began, served.pages - first
        if (process.returncode and not was_stopped) or not pages or served.escapes > escapes:
            log.seek(0)
            problem = "tried to leave loopback" if served.escapes > escapes else "failed"
            raise SystemExit(f"{command} {problem}:\n{log.read()[-3000:].decode(errors='replace')}")
    peak = max(sample.megabytes for sample in samples)
    size = (served.bytes_sent - sent) / pages / 1000
    return Run(pages, ended[2].ru_utime + ended[2].ru_stime, seconds, samples, peak, size)


def _megabytes(root: psutil.Process) -> tuple[float, float]:
    total = writer = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += (size := process.memory_info().rss)
                if process is root or "writer_process" in " ".join(process.cmdline()):
                    writer = size
    return total / 1e6, writer / 1e6
