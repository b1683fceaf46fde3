"""Keeps a worker from running ahead of the link model."""


class Lessons:
    """This worker's pages that the control node has yet to learn from.

    Under a page budget they count as in hand, as uncommitted pages do on one machine. Otherwise
    the workers would run ahead, and spend the budget on first guesses.
    """

    _PATIENCE = 1.0  # with no progress for so long, the control node is taken to be away

    def __init__(self) -> None:
        self._ours = self._backlog = 0
        self._moved_at = 0.0

    def waiting(self, new: int, now: float) -> int:
        return self._ours + new if now - self._moved_at < self._PATIENCE else 0

    def note(self, new: int, backlog: int, now: float) -> None:
        if backlog < self._backlog + new or not backlog:
            self._moved_at = now
        self._ours, self._backlog = min(self._ours + new, backlog), backlog
