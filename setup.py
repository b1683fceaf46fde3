"""scrapyd-deploy builds its egg with this file. Everything is declared in pyproject.toml."""

from setuptools import setup

setup()
