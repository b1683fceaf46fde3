"""Python's cycle collector, set for a process that makes many objects and few cycles."""

import gc


def collect_less() -> None:
    """What exists now, such as modules and dictionaries, is never scanned again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    gc.enable()
