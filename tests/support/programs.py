"""Programs that the tests need. A missing one is a skip, but in CI a failure."""

import os
import shutil

import pytest


def _needed(name, what):
    if program := shutil.which(name):
        return program
    problem = f"{name} is not installed, so {what} IS NOT TESTED"
    if os.environ.get("CI") == "true":
        pytest.fail(problem)
    pytest.skip(problem)


def chromium_program():
    return _needed("chromium", "THE BROWSER")


def redis_server_program():
    return _needed("redis-server", "CLUSTER MODE")
