"""The spent budgets and the mirrors, whose URLs the workers turn away with no request."""

_PUBLISHED = 2000


class Holds:
    """Only the latest are told to workers. One that is forgotten returns with its next page."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}
        self._published: frozenset[str] | None = None

    def add(self, name: str) -> None:
        if name not in self._names:
            self._names[name], self._published = None, None
            if len(self._names) > _PUBLISHED:
                del self._names[next(iter(self._names))]

    def discard(self, name: str) -> None:
        if name in self._names:
            del self._names[name]
            self._published = None

    @property
    def names(self) -> frozenset[str]:
        """It is the same object until something changes."""
        if self._published is None:
            self._published = frozenset(self._names)
        return self._published
