"""What the frontier calls a request that its URL alone does not identify.

It is the URL with a fragment directive (`#:~:`), which no server sees and browsers ignore:
`https://example.org/list#:~:POST=3fa9…`. So such a request is queued, paced and remembered like
any URL.
"""

DIRECTIVE = "#:~:"
_AGAIN = f"{DIRECTIVE}again="


def with_fingerprint(url: str, method: str, fingerprint: bytes) -> str:
    """Identify a request that is more than a plain GET."""
    return f"{url}{DIRECTIVE}{method}={fingerprint.hex()[:24]}"


def as_repeat(identity: str, mark: str) -> str:
    """Identify a request that is sent even if its like has been (`dont_filter`)."""
    return f"{identity}{_AGAIN}{mark}"


def without_repeat(identity: str) -> str:
    """Return what all repeats of a request share. A page is stored under it."""
    return identity.partition(_AGAIN)[0]


def is_plain(identity: str) -> bool:
    return DIRECTIVE not in identity
