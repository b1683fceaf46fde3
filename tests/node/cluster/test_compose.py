"""The commands of compose.yaml, run as plain processes. No image is built."""

import re
import shlex

import yaml

from support.folders import paths_of
from support.product import LOOPBACK
from support.shared import ROOT
from support.web import tree


def services(**variables):
    def filled(found):
        name, sign, other = found.groups()
        return variables[name] if sign == "?" else variables.get(name, other)

    text = (ROOT / "compose.yaml").read_text(encoding="utf-8")
    return yaml.safe_load(re.sub(r"\$\{(\w+):([-?])([^}]*)\}", filled, text))["services"]


def test_the_services_crawl_a_site_and_exit(product, start_redis, serve):
    routes = tree(3)
    found = services(REDIS_PASSWORD="secret", KEYWORDS="orchards", SEEDS=serve(routes).url("/0"))
    _, *words = found["redis"]["command"]
    server = start_redis(*shlex.join(words).replace("--", "\n").splitlines())

    def start(name, *more):
        command = [it.replace("redis://redis:6379", server.url) for it in found[name]["command"]]
        assert f"--redis={server.url}" in command
        return product.start("focuscrawl", *command, *more, env=found[name]["environment"])

    worker = start("worker", "--processes", 0)
    control = start("control", "--networks", LOOPBACK, "--delay", 0)
    assert "Redis" not in product.finish(control).stderr  # no warning of its settings
    product.finish(worker)
    product.out = product.home / "crawl"
    assert paths_of(product.export()) == sorted(routes)
