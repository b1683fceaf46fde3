"""URL priorities that come from depth or from a label, and need no topic."""

# Under a scored strategy, for a URL whose links were never scored. It falls with depth.
_UNSCORED = 0.1
SEED_PRIORITY = 1.0
# What the user has asked for goes before all else, and what the user has turned down after it.
LABELLED_YES = 1e6
LABELLED_NO = -1e6
OTHER_VIEW = -1e5  # after every ordinary link, under any strategy


def priority_at(depth: int, strategy: str) -> float:
    if strategy == "bfs":
        return -depth
    if strategy == "dfs":
        return depth
    return _UNSCORED / depth if depth else SEED_PRIORITY


def top_priority(depth: int, strategy: str) -> float:
    """Return the priority of a user's request, which has no score and goes before the links."""
    return SEED_PRIORITY if is_scored(strategy) else priority_at(depth, strategy)


def is_scored(strategy: str) -> bool:
    return strategy not in ("bfs", "dfs")
