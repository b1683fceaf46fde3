"""Starts the product's processes by forking one that has already imported them.

Imports are four fifths of a small crawl's time. A forked command is still a process of its own,
with its own pipes, environment, signals and exit status. Run as a script, this is the server.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import weakref
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from pkgutil import walk_packages
from subprocess import Popen

import psutil

_MODULES = """aiohttp.web numpy.ma twisted.internet.asyncioreactor scrapy.cmdline scrapy.core.engine
    focuscrawl.console.server focuscrawl.downloader.handler focuscrawl.extract.analyze
    focuscrawl.extract.records.extraction focuscrawl.query.search.follower
    focuscrawl.query.search.index focuscrawl.relevance.reader"""
_PACKAGES = """scrapy.commands scrapy.downloadermiddlewares scrapy.spidermiddlewares
    focuscrawl.addon focuscrawl.cli focuscrawl.middlewares focuscrawl.node focuscrawl.pipelines
    focuscrawl.scheduler focuscrawl.spiders"""
_PYTHON = [sys.executable, "-P"]  # how the product starts a process of its own


@cache
def _server():
    """It ends when this process and its forked commands have."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = Popen([*_PYTHON, __file__], stdin=theirs)
    return ours, process


class ForkedProcess(Popen):
    """A `Popen` for Python code. It is no child of ours, so its status comes by a socket."""

    server = None  # in a forked command, the socket to the server that it came from

    def __init__(self, args, forks_too=True, **more):
        """With `forks_too`, the Python processes that it starts are forked in the same way."""
        self._order = {"forks_too": forks_too, "is_detached": more.get("start_new_session")}
        super().__init__(args, **more)

    def _execute_child(self, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *more):
        assert not preexec_fn and not pass_fds
        stdin, _, _, stdout, _, stderr = pipes = more[3:9]
        streams = [own if fd < 0 else fd for own, fd in enumerate([stdin, stdout, stderr])]
        place = {"cwd": str(cwd or Path.cwd()), "env": env or dict(os.environ)}
        order = json.dumps([os.getpid(), {"argv": list(map(str, args))} | place | self._order])
        server = self.server or _server()[0]
        self._news, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        weakref.finalize(self, self._news.close).atexit = False
        with theirs:
            socket.send_fds(server, [order.encode()], [*streams, theirs.fileno(), server.fileno()])
        self._close_pipe_fds(*pipes)
        self.pid = int(self._news.recv(20))

    def _hear(self, seconds):
        if self.returncode is None and wait([self._news], seconds):
            self.returncode = int(self._news.recv(20, socket.MSG_PEEK))  # other threads may wait
        return self.returncode

    def poll(self):
        return self._hear(0)

    def wait(self, timeout=None):
        if self._hear(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode


class _ForkingPopen(Popen):
    """Stands for `Popen` in a forked command."""

    def __new__(cls, args, *rest, **more):
        return (ForkedProcess if args[:2] == _PYTHON else Popen)(args, *rest, **more)


def children_of(command):
    """The processes that a running command has started, by a fork or not."""
    children = psutil.Process(command.pid).children()
    for waiter in psutil.Process(_server()[1].pid).children():
        with suppress(psutil.NoSuchProcess):
            if waiter.name() == f"for {command.pid}":
                children += waiter.children()
    return children


def _preload():
    """Nothing here may start a thread, or install Twisted's reactor."""
    from scrapy.settings.default_settings import EXTENSIONS_BASE

    from focuscrawl.core.reasons import Reason
    from focuscrawl.core.urls.domains import domain_of
    from focuscrawl.relevance.text.background import load_idf
    from focuscrawl.relevance.text.folding import regional_form
    from focuscrawl.relevance.text.segmenters import load_segmenter

    modules = _MODULES.split() + [path.rpartition(".")[0] for path in EXTENSIONS_BASE]
    for name in _PACKAGES.split():
        modules += [it.name for it in walk_packages(import_module(name).__path__, f"{name}.")]
    for name in modules:
        import_module(name)
    with suppress(ImportError):  # an extra
        import_module("focuscrawl.fetch.browser.thread")
    domain_of("site.test")
    load_idf()
    load_segmenter("rjieba")(regional_form("軟體") + regional_form("软件"), True)
    Reason.parse("compiles the patterns")
    assert "twisted.internet.reactor" not in sys.modules


def _serve():
    """Return only in a forked command, with its order."""
    orders = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        order, fds, _, _ = socket.recv_fds(orders, 2**20, 5)
        if not order:
            os._exit(0)
        *streams, news, server = fds
        if os.fork():
            for fd in fds:
                os.close(fd)
            continue
        orders.close()
        starter, order = json.loads(order)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if not (pid := os.fork()):
            for number, fd in enumerate(streams):
                os.dup2(fd, number)
            for fd in [*streams, news]:
                os.close(fd)
            ForkedProcess.server = socket.socket(fileno=server)
            return order
        try:
            for fd in [*streams, server]:
                os.close(fd)
            with suppress(OSError):
                Path("/proc/self/comm").write_text(f"for {starter}")  # see `children_of`
            os.write(news, b"%d" % pid)
            os.write(news, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)


def _become(argv, cwd, env, forks_too, is_detached):
    if is_detached:
        os.setsid()
    if forks_too:
        subprocess.Popen = _ForkingPopen
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    match argv:
        case [_, "-P", "-c", code, *arguments]:
            sys.argv = ["-c", *arguments]
            exec(code, {})
        case [_, "-P", "-m", module, *arguments]:
            sys.argv = ["-m", *arguments]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case _:
            sys.argv = argv
            runpy.run_path(argv[0], run_name="__main__")


def _skip_teardown(status):
    """Freeing the modules would take a third of a small command's time. All else is done by now."""
    if isinstance(status[-1], int):
        gc.collect()
        with suppress(OSError, ValueError):  # Python reports it as it tries again
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status[-1])


def main():
    atexit.register(_skip_teardown, status := [None])  # the first to register runs last
    gc.disable()
    _preload()
    gc.freeze()
    gc.enable()
    try:
        _become(**_serve())
        sys.exit()
    except SystemExit as end:
        status.append(end.code or 0)
        raise


if __name__ == "__main__":
    main()
