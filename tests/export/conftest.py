import shutil
import subprocess
from contextlib import closing

import pytest

from focuscrawl.store import site_records
from focuscrawl.store.folder import Folder
from support.product import Product
from support.web import Site, page

BREWING = '<img src="/pot.jpg" alt="A pot">' + " ".join(
    f"Green tea number {number} is brewed with cooler water." for number in range(30)
)


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    """A crawl of two pages and a copy, with three records of two kinds."""
    product = Product(tmp_path_factory.mktemp("crawled"))
    routes = {
        "/": page("绿茶的冲泡水温不宜过高。" * 20, ["/b"], "绿茶 &lt;b&gt;"),
        "/b": page(BREWING, ["/copy"], "=tea()"),
        "/copy": page(BREWING, title="=tea()"),
    }
    with closing(Site(routes)) as site:
        product.crawl("--seeds", site.url(), "--keywords", "绿茶,tea", "--processes", 0)
    given = [
        (
            "tea",
            {
                "name": "=1+1",
                "价格 <元>": 3,
                "tags": ["b", "c"],
                "farm": {"at": [1, 2.5], "by": None},
            },
        ),
        ("tea", {"name": "龙井", "价格 <元>": 4.5, "tags": ["a"], "farm": {"by": "]]>"}}),
        ("shop", {"name": 7, "@open": True}),
    ]
    records = [{"site": "s", "name": name, "fields": fields} for name, fields in given]
    with closing(Folder(product.out).writing()) as db:
        db.execute("BEGIN")
        site_records.save(db, "http://shop.test/", {"records": records})
        db.execute("COMMIT")
    return product


@pytest.fixture
def age(tmp_path):
    """Debian's `age`, with a new key."""
    if not shutil.which("age"):
        pytest.skip("age is not installed")

    class Age:
        identity = tmp_path / "identity.txt"
        subprocess.run(["age-keygen", "-o", identity], check=True, capture_output=True)
        recipient = subprocess.check_output(["age-keygen", "-y", identity], text=True).strip()

        def decrypt(self, data):
            command = ["age", "--decrypt", "--identity", self.identity]
            return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    return Age()
