"""The one kind of error that is shown to users as a line instead of a traceback."""


class CrawlError(Exception):
    """Something the user can mend: the message says what, and where."""


def how_to_install(extra: str) -> str:
    """The project is not on PyPI, where its name could fetch a stranger's package."""
    return f"run `pip install -e '.[{extra}]'` in your clone of focuscrawl"
