"""`focuscrawl site`: draft a site file from sample values, or show a bundled one."""

import argparse
import sys
from pathlib import Path

from focuscrawl.cli.arguments import Commands, add_command, add_options, given_in
from focuscrawl.cli.extract import FETCH_OPTIONS, downloaded
from focuscrawl.cli.site_trial import page_content
from focuscrawl.errors import CrawlError


def register(commands: Commands) -> None:
    group = commands.add_parser("site", help="draft a site file, or show a bundled one")
    actions = group.add_subparsers(metavar="ACTION", required=True)
    parser = add_command(actions, "learn", "print a site file learnt from sample values", learn)
    parser.add_argument("page", metavar="PAGE", help="a saved file, or a URL")
    parser.add_argument(
        "samples",
        metavar="FIELD=VALUE",
        nargs="+",
        type=_sample,
        help="a value as the page shows it; repeat a field to add a sample from another row",
    )
    parser.add_argument("--name", help="of the site and its records (default: the page's)")
    add_options(parser, FETCH_OPTIONS)
    parser = add_command(actions, "show", "print a bundled site file, to copy and edit", show)
    parser.add_argument("name", metavar="NAME", nargs="?", help="without one, list them")


def learn(args: argparse.Namespace) -> int:
    from focuscrawl.pages.urls import host_of
    from focuscrawl.sites.document import Document
    from focuscrawl.sites.drafting import draft
    from focuscrawl.sites.extraction import try_out
    from focuscrawl.sites.learning import learn, learn_paging
    from focuscrawl.sites.model import Site

    given = given_in(args)
    stated_name = given.pop("name", None)
    with downloaded([args.page], given) as folder:
        try:
            body, url, content_type = page_content(args.page, folder)
        except CrawlError as error:
            raise CrawlError(f"{args.page}: {error}") from None
    name = str(stated_name or (host_of(url) if url else Path(args.page).stem))
    page = Document(body, url, content_type)
    rule = learn(page, name, args.samples)
    text = draft(name, url, rule, learn_paging(page) if rule.each else None)
    sys.stdout.buffer.write(text.encode(errors="replace"))

    records = try_out([Site(name, records=(rule,))], url, body, content_type)["records"]
    filled = ", ".join(
        f"{field.name} in {sum(r['fields'][field.name] not in (None, []) for r in records)}"
        for field in rule.fields
    )
    count = f"{len(records)} record{'s' * (len(records) != 1)}"
    print(f"focuscrawl: it finds {count} in this page, with {filled}", file=sys.stderr)
    return 0


def show(args: argparse.Namespace) -> int:
    from focuscrawl.config.sitefile import bundled_sites

    bundled = bundled_sites()
    if args.name is None:
        print(*bundled, sep="\n")
    elif args.name in bundled:
        sys.stdout.buffer.write(bundled[args.name].read_bytes())
    else:
        raise CrawlError(f"{args.name}: the bundled sites are {', '.join(bundled)}")
    return 0


def _sample(text: str) -> tuple[str, str]:
    field, _, value = (text if "=" in text else text.replace("＝", "=", 1)).partition("=")
    if not field.strip() or not value.strip():
        raise argparse.ArgumentTypeError(f"expected FIELD=VALUE, not {text!r}; quote any spaces")
    if field.strip().startswith("_") or not field.isprintable():
        raise argparse.ArgumentTypeError("a field's name is plain text, and does not begin with _")
    return field.strip(), value
