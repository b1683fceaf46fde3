"""Import this first. From then on, Python code in the process can reach only 127.0.0.1."""

import sys

START, PAGES, CONCURRENCY, KEYWORDS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]


def _guard(event: str, arguments: tuple) -> None:
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise PermissionError(f"{host} is outside the benchmark")


sys.addaudithook(_guard)
