"""The orders that need no topic."""

# Under a scored strategy, for a URL whose links were never scored. It falls with depth.
_UNSCORED = 0.1
SEED_PRIORITY = 1.0


def priority_at(depth: int, strategy: str) -> float:
    if strategy == "bfs":
        return -depth
    if strategy == "dfs":
        return depth
    return _UNSCORED / depth if depth else SEED_PRIORITY


def is_scored(strategy: str) -> bool:
    return strategy not in ("bfs", "dfs")
