"""Runs the installed commands as a user would, confined to loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
LOOPBACK = "127.0.0.0/8,::1"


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

    def __init__(self, home):
        self.home = home
        self.out = home / "out"
        self._started = []

    def start(self, *command, env=None, **more):
        program, *arguments = map(str, command)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [BIN / program, *arguments],
            cwd=self.home,
            env=environment(**(env or {})),
            encoding="utf-8",
            **(pipes | more),
        )
        self._started.append(process)
        return process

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

    def export(self, *flags):
        lines = self.run("export", self.out, *flags).stdout.split("\n")
        return [json.loads(line) for line in lines if line]

    def status(self):
        return json.loads(self.run("status", self.out, "--json").stdout)

    def log(self):
        return (self.out / "crawl.log").read_text(encoding="utf-8")

    def kill_all(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()
