"""`focuscrawl notify`: tells a webhook or a command of the changes that it has not heard of."""

import argparse
import threading

from focuscrawl.cli.arguments import add_folder, add_options, checked, overrides_in, printable, say
from focuscrawl.config.options import RECEIVERS
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.query.notify.delivery import Delivery, statuses
from focuscrawl.query.notify.notifier import Notifier
from focuscrawl.query.notify.receivers import receivers_in
from focuscrawl.storage.cursors import numbered


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no receiver, it shows how far each earlier one has got."
    add_folder(parser)
    add_options(parser, RECEIVERS)
    parser.add_argument("--follow", action="store_true", help="go on for ever, through failures")
    parser.add_argument(
        "--since", metavar="CURSOR", type=checked(whole(0)),
        help="start after this cursor of the export; a larger one than any means from now on",
    )  # fmt: skip


def run(args: argparse.Namespace) -> int:
    folder = args.folder
    with numbered(folder) as view:
        newest = view.pages.last
    deliveries = [Delivery(folder, it) for it in receivers_in(overrides_in(args))]
    if not deliveries:
        if args.follow or args.since is not None or not (known := statuses(folder)):
            raise CrawlError("name a receiver: --webhook URL or --notify-command COMMAND")
        for it in known:
            failure = f"; last try: {it.failure}" * bool(it.failure)
            print(printable(f"{it.receiver}: {it.waiting:,} change(s) wait{failure}"))
        return 0
    for delivery in deliveries if args.since is not None else ():
        delivery.skip_to(min(args.since, newest))
    if args.follow:
        for delivery in deliveries:
            Notifier(delivery)
        while not threading.Event().wait(1):  # on Windows, an endless wait ignores Ctrl-C
            pass
    return max([_catch_up(delivery) for delivery in deliveries])


def _catch_up(delivery: Delivery) -> int:
    name = delivery.receiver.name
    try:
        say(f"Told {name} of {sum(iter(delivery.send_batch, 0)):,} change(s).")
    except CrawlError as error:
        say(f"focuscrawl: {delivery.status().waiting:,} change(s) still wait for {name}: {error}")
        return 1
    return 0
