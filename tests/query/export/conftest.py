import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from focuscrawl.storage import records as site_records
from focuscrawl.storage.folder import Folder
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


@pytest.fixture(scope="session")
def age_programs():
    """The folder of Debian's `age`. Unpacking its package, if it is missing, needs no root."""
    if installed := shutil.which("age-keygen"):
        return Path(installed).parent
    if not shutil.which("apt-get"):
        pytest.skip("age is not installed, and there is no apt-get to fetch it")
    home = Path(sys.prefix) / "age"
    (home / "lists/partial").mkdir(parents=True, exist_ok=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={home}/lists", f"-oDir::Cache={home}/cache"]
    with FileLock(home / "lock"):
        if not (home / "usr/bin/age-keygen").exists():
            subprocess.run([*apt, "update"], check=True)
            subprocess.run([*apt, "download", "age"], cwd=home, check=True)
            subprocess.run(["dpkg-deb", "--extract", max(home.glob("*.deb")), home], check=True)
    return home / "usr/bin"


@pytest.fixture
def age(age_programs, tmp_path):
    """The program, with a new key."""
    program, keygen = age_programs / "age", age_programs / "age-keygen"

    class Age:
        identity = tmp_path / "identity.txt"
        subprocess.run([keygen, "-o", identity], check=True, capture_output=True)
        recipient = subprocess.check_output([keygen, "-y", identity], text=True).strip()

        def decrypt(self, data):
            command = [program, "--decrypt", "--identity", self.identity]
            return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    return Age()
