"""`focuscrawl site`: drafts a site file from sample values, or shows a bundled one."""

import argparse
import sys
from pathlib import Path

from focuscrawl.cli.arguments import add_command, add_options, overrides_in, say
from focuscrawl.cli.fetching import FETCH_OPTIONS, downloaded, page_content
from focuscrawl.config.sitefile.reader import bundled_sites
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.drafting import draft
from focuscrawl.extract.records.extraction import try_out
from focuscrawl.extract.records.learning import learn
from focuscrawl.extract.records.learning_pagers import learn_paging


def add_arguments(group: argparse.ArgumentParser) -> None:
    actions = group.add_subparsers(dest="action", metavar="ACTION", required=True)
    parser = add_command(actions, "learn", "print a site file learnt from sample values")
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
    parser = add_command(actions, "show", "print a bundled site file, to copy and edit")
    parser.add_argument("name", metavar="NAME", nargs="?", help="without one, list them")


def run(args: argparse.Namespace) -> int:
    return _learn(args) if args.action == "learn" else _show(args)


def _learn(args: argparse.Namespace) -> int:

    overrides = overrides_in(args)
    stated_name = overrides.pop("name", None)
    with downloaded([args.page], overrides) as folder:
        try:
            body, url, content_type = page_content(args.page, folder)
        except CrawlError as error:
            raise CrawlError(f"{args.page}: {error}") from None
    name = str(stated_name or (host_of(url) if url else Path(args.page).stem))
    page = Document(body, url, content_type)
    rule = learn(page, name, args.samples)
    paging = learn_paging(page) if rule.each else None
    text = draft(Site(name, seeds=(url,) if url else (), next_page=paging, records=(rule,)))
    sys.stdout.buffer.write(text.encode(errors="replace"))

    records = try_out([Site(name, records=(rule,))], url, body, content_type)["records"]
    filled = ", ".join(
        f"{field.name} in {sum(r['fields'][field.name] not in (None, []) for r in records)}"
        for field in rule.fields
    )
    count = f"{len(records)} record{'s' * (len(records) != 1)}"
    say(f"focuscrawl: it finds {count} in this page, with {filled}")
    return 0


def _show(args: argparse.Namespace) -> int:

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
        raise argparse.ArgumentTypeError(Reason(Code.BAD_FIELD_NAME))
    return field.strip(), value
