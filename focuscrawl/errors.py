"""The one kind of error that is shown to users as a line instead of a traceback."""


class CrawlError(Exception):
    """Something the user can mend: the message says what, and where."""
