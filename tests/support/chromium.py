import os
import shutil

import pytest


def chromium_program():
    if program := shutil.which("chromium"):
        return program
    problem = "chromium is not installed, so THE BROWSER IS NOT TESTED"
    if os.environ.get("CI") == "true":
        pytest.fail(problem)
    pytest.skip(problem)
