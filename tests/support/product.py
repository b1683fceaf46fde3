"""Runs the installed commands as a user would, confined to loopback."""

import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from focuscrawl.cli.main import parser
from support.forkserver import ForkedProcess

BIN = Path(sys.executable).parent
LOOPBACK = "127.0.0.0/8,::1"
_READ_AT_START = re.compile("PYTHON(?!PATH)|SSL|LANG|LC_|TZ|TMPDIR|HOME")


def environment(**more):
    """This process's environment, without its proxies or Scrapy project."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith("SCRAPY_")
    }
    return kept | {name: str(value) for name, value in more.items()}


def wait_until(condition, seconds=60, every=0.005):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(every)
    return result


class Product:
    """The commands, run in `home`, with one crawl folder: `out`."""

    def __init__(self, home, forks_children=True):
        """A test of how a command starts processes, or of their end, turns `forks_children` off."""
        self.home = home
        self.forks_children = forks_children
        self.out = home / "out"
        self._started = []

    def start(self, *command, env=None, **more):
        program, *arguments = map(str, command)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = self._starter(program, env or {}, more)(
            [BIN / program, *arguments],
            cwd=self.home,
            env=environment(**(env or {})),
            encoding="utf-8",
            **(pipes | more),
        )
        self._started.append(process)
        return process

    def _starter(self, program, env, more):
        """A fork is quicker, but cannot have what Python or a library reads as it starts."""
        can_fork = (
            program in ("focuscrawl", "scrapy")
            and not any(map(_READ_AT_START.match, env))
            and more.keys() <= {"stdin", "stdout", "stderr"}
            and not (self.home / "sitecustomize.py").exists()
        )
        forked = partial(ForkedProcess, forks_too=self.forks_children)
        return forked if can_fork else subprocess.Popen

    def finish(self, process, check=True, seconds=120):
        stdout, stderr = process.communicate(timeout=seconds)
        assert "Traceback" not in (stderr or "") or check is None, stderr
        assert process.returncode == 0 or not check, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *arguments, check=True, **more):
        """Run `focuscrawl`. `check=False` allows a failure, and None a traceback too."""
        return self.finish(self.start("focuscrawl", *arguments, **more), check)

    def start_crawl(self, *flags, networks=LOOPBACK, **more):
        """There is no delay unless the flags give one."""
        confined = ("--networks", networks) if networks else ()
        command = ("focuscrawl", "crawl", "--out", self.out, "--delay", 0, *confined, *flags)
        return self.start(*command, **more)

    def crawl(self, *flags, check=True, **more):
        return self.finish(self.start_crawl(*flags, **more), check)

    def scrapy(self, *flags, spider="topic_spider", check=True, env=None, **arguments):
        arguments = {"out": self.out, "delay": 0, "networks": LOOPBACK} | arguments
        pairs = [f"-a{name}={value}" for name, value in arguments.items() if value is not None]
        env = {"SCRAPY_SETTINGS_MODULE": "focuscrawl.settings"} | (env or {})
        return self.finish(self.start("scrapy", "crawl", spider, *pairs, *flags, env=env), check)

    def read(self, *arguments):
        """Return what a command that only reads prints. It runs in this process, to save time."""
        printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
        args = parser().parse_args(list(map(str, arguments)))
        with redirect_stdout(printed):
            assert args.run(args) == 0
        printed.flush()
        return printed.buffer.getvalue().decode()

    def export(self, *flags):
        lines = self.read("export", self.out, *flags).split("\n")
        return [json.loads(line) for line in lines if line]

    def status(self):
        return json.loads(self.read("status", self.out, "--json"))

    def log(self):
        return (self.out / "crawl.log").read_text(encoding="utf-8")

    def kill_all(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()
