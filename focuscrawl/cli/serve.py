"""`focuscrawl serve`: the web console and its API."""

import argparse
import re

from focuscrawl.cli.arguments import Commands, add_command, add_options, checked, given_in
from focuscrawl.config.textfile import expanded
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError


def register(commands: Commands) -> None:
    parser = add_command(commands, "serve", "run, watch and search crawls in a browser", run)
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
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        type=checked(_host_name),
        action="append",
        default=[],
        help="a name to answer to, besides localhost and addresses (repeatable)",
    )
    add_options(parser, ["networks"])


def _host_name(text: str) -> str:
    """As a browser sends it."""
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", text):
        raise ValueError("expected a name such as crawls.example.org, with no scheme or port")
    return text.encode("idna").decode()


def run(args: argparse.Namespace) -> int:
    networks = given_in(args).get("networks", ())
    if not args.host.strip():  # a socket would take it for every address
        raise CrawlError("--host needs a value")
    from focuscrawl.console.server import serve

    serve(expanded(args.folder), args.host, args.port, args.allow_host, networks)
    return 0
