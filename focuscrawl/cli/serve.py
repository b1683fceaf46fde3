"""`focuscrawl serve`: runs the web console and its API."""

import argparse
import re

from focuscrawl.cli.arguments import add_options, add_repeatable, checked, overrides_in
from focuscrawl.config.textfile import expanded
from focuscrawl.config.values import whole
from focuscrawl.console.server import serve
from focuscrawl.errors import CrawlError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "--networks holds for the crawls that the console starts, and for the rule studio. "
        "The token is new each time, unless FOCUSCRAWL_TOKEN gives one."
    )
    parser.add_argument("folder", metavar="DIR", help="a crawl folder, or a folder of them")
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: 127.0.0.1)")
    parser.add_argument(
        "--port",
        metavar="N",
        type=checked(whole(0, 65535)),
        help="0 takes any (default: 8765, or any if that is taken)",
    )
    summary = "a name to answer to, besides localhost and addresses"
    add_repeatable(parser, "--allow-host", "NAME", summary, type=checked(_host_name))
    add_options(parser, ["networks"])


def _host_name(text: str) -> str:
    """Return the name in ASCII, as a browser sends it in `Host`."""
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", text):
        raise ValueError("expected a name such as crawls.example.org, with no scheme or port")
    return text.encode("idna").decode()


def run(args: argparse.Namespace) -> int:
    networks = overrides_in(args).get("networks", ())
    if not args.host.strip():  # a socket would take it for every address
        raise CrawlError("--host needs a value")
    serve(expanded(args.folder), args.host, args.port, args.allow_host, networks)
    return 0
