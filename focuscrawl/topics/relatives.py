"""Derives the English adjective from the name of a field, since stemming leaves the two apart.

People type "chemistry" or "medicine", and the pages that they want say "chemical" and "medical".
Looser rules, such as a shared root, also join "police" to "policy" and "culture" to "cult".
"""

import re

_ENDINGS = {
    r"istry": ("ical", "ist"),
    r"icine": ("ical",),
    r"(?<=om)y|(?<=ph)y|(?<=metr)y": ("ical",),
    r"ism": ("ist",),
}


def relatives(keyword: str) -> list[str]:
    """Return the words that count as this keyword. One that does not exist is never met."""
    for ending, others in _ENDINGS.items():
        if found := re.fullmatch(rf"([a-z ]{{3,}})(?:{ending})", keyword.lower()):
            return [found[1] + other for other in others]
    return []
