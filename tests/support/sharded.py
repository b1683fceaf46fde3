"""Four real sites, one in each of four shards, and the commands for a crawl of them."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from itertools import count

from focuscrawl.cli.main import main
from focuscrawl.core.shards import shard_of
from support.subjects import article, home, prose
from support.web import Reply, Site, page, redirect

HOSTS = [
    next(it for n in count(2) if shard_of(f"http://{(it := f'127.0.0.{n}')}/", 4) == shard)
    for shard in range(4)
]
SITE_FILE = """
name = "shops"
seeds = {seeds}
[[records]]
name = "lens"
urls = ["/shop"]
each = "li.lens"
key = "model"
fields = {{ model = "b", price = {{ css = "i", type = "int" }} }}
"""


def shop(**prices):
    rows = "".join(f'<li class="lens"><b>{it}</b> <i>{n}</i></li>' for it, n in prices.items())
    return Reply(f"<title>Shop</title><ul>{rows}</ul>")


def four_sites():
    """The first is the seed. Each leads to the next, and they share a text and a record."""
    sites = [Site({}, host) for host in HOSTS]
    for number, site in enumerate(sites):
        onward = sites[(number + 1) % len(sites)]
        site.routes |= {f"/sky/{n}": article("sky", 10 * number + n) for n in range(2 + number)}
        site.routes |= {f"/bread/{n}": article("bread", 10 * number + n) for n in range(3)}
        site.routes["/wire"] = page(prose("sky", 99), title="From the wire")
        site.routes["/shop"] = shop(**{"common": 10 + number, f"own{number}": number})
        site.routes["/away"] = redirect(onward.url("/"))
        site.routes["/"] = home([*site.routes, "/missing"])
    return sites


class Commands:
    """Runs the commands on one folder, in this process."""

    def __init__(self, path):
        self.path = path

    def __call__(self, command, *arguments, status=0):
        out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            assert main([command, str(self.path), *map(str, arguments)]) == status, err.getvalue()
        self.said = err.getvalue().replace(str(self.path), "DIR")
        return out.buffer.getvalue().decode().replace(str(self.path), "DIR")

    def json(self, *arguments):
        return [json.loads(line) for line in self(*arguments).splitlines()]

    def status(self):
        return self.json("status", "--json")[0]

    def rows(self, *flags):
        """The order of a page's copies follows their shards."""
        rows = self.json("export", *flags)
        return [it | {"duplicates": sorted(it.get("duplicates", ()))} for it in rows]

    def resharded(self, path, shards):
        self("reshard", path, "--shards", shards)
        return Commands(path)
