"""Backpressure that keeps a worker from running ahead of the link model."""


class LearnerLag:
    """Estimates how many of this worker's pages the control node has yet to learn from.

    Under a page budget they count against --concurrency, as uncommitted pages do on one machine.
    Otherwise the workers would spend the budget on links that an untrained model has scored.
    """

    _PATIENCE = 1.0  # with no progress for so long, the control node is taken to be away

    def __init__(self) -> None:
        self._ours = self._backlog = 0
        self._moved_at = 0.0

    def pages(self, new: int, now: float) -> int:
        return self._ours + new if now - self._moved_at < self._PATIENCE else 0

    def update(self, new: int, backlog: int, now: float) -> None:
        if backlog < self._backlog + new or not backlog:
            self._moved_at = now
        self._ours, self._backlog = min(self._ours + new, backlog), backlog
