"""Tunes the cycle collector of the whole process for a crawl."""

import gc


def collect_less() -> None:
    """Never scan what exists now, such as modules. Only for a process that focuscrawl started."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    gc.enable()
