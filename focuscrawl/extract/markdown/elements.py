"""Finds where the elements of a parsed page end."""

_VOID = frozenset(
    """area base basefont bgsound br col embed frame hr iframe img input keygen link meta param
    source track wbr""".split()  # noqa: SIM905
)


def name_of(tag: str) -> str:
    return tag.partition(" ")[0]


def ends_of(tags: list[str]) -> list[int]:
    """Return the position of each start tag's end tag. Any other tag has its own position."""
    ends = list(range(len(tags)))
    starts: dict[str, list[int]] = {}
    for position, name in enumerate(map(name_of, tags)):
        if not name.startswith("/"):
            if name not in _VOID:
                starts.setdefault(name, []).append(position)
        elif starts.get(name[1:]):
            ends[starts[name[1:]].pop()] = position
    return ends
