import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from focuscrawl.node.analysers import cores
from focuscrawl.node.analysers.cores import MOST_ANALYSERS, Cores


class Machine:
    """Sixteen cores and a clock. The crawl may use the first `ours` of the cores."""

    def __init__(self, monkeypatch, ours, quota=Path(os.devnull)):
        monkeypatch.setattr(cores, "_QUOTA", quota)
        self.now, self.idle = 0.0, [0.0] * 16
        monkeypatch.setattr(cores, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(cores, "os", SimpleNamespace(sched_getaffinity=lambda _: range(ours)))
        monkeypatch.setattr(cores, "psutil", self)
        self.cores = Cores()

    def cpu_times(self, percpu):
        return [SimpleNamespace(idle=seconds) for seconds in self.idle]

    def wants_another(self, analysers=1, seconds=4.0, busy=1.0, idle=1.0, idle_core=0):
        self.now += seconds
        self.idle[idle_core] += idle * seconds
        return self.cores.want_another(analysers, busy * seconds * analysers)


@pytest.mark.parametrize(
    ("ours", "load", "expected"),
    [
        (4, {}, True),
        (4, {"analysers": 3}, True),
        (4, {"busy": 0.8}, False),
        (4, {"analysers": 2, "busy": 0.5}, False),
        (4, {"idle": 0.4}, False),
        (4, {"idle_core": 4}, False),
        (4, {"analysers": 4}, False),
        (1, {}, False),
        (16, {"analysers": MOST_ANALYSERS}, False),
    ],
)
def test_another_analyser_takes_busy_ones_and_an_idle_core(monkeypatch, ours, load, expected):
    assert Machine(monkeypatch, ours).wants_another(**load) is expected


def test_batches_add_up_over_a_window_and_each_window_counts_alone(monkeypatch):
    machine = Machine(monkeypatch, ours=4)
    assert [machine.wants_another(seconds=1.0) for _ in range(4)] == [False, True, False, True]
    assert not machine.wants_another(seconds=100.0, busy=0.0)
    assert machine.wants_another()
    assert not machine.wants_another(idle=0.0)


@pytest.mark.parametrize(("limit", "expected"), [("200000", False), ("max", True)])
def test_a_containers_limit_counts_as_its_cores(monkeypatch, tmp_path, limit, expected):
    (tmp_path / "cpu.max").write_text(f"{limit} 100000\n")
    assert Machine(monkeypatch, 16, tmp_path / "cpu.max").wants_another(analysers=2) is expected
