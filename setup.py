"""Lists the packages; pyproject.toml has the rest. scrapyd-deploy builds its egg with this file."""

from setuptools import find_packages, setup

SCRAPY_FOLDERS = ["focuscrawl.middlewares", "focuscrawl.pipelines", "focuscrawl.spiders"]

setup(packages=[*find_packages(include=["focuscrawl*"]), *SCRAPY_FOLDERS])
