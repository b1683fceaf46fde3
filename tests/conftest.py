import pytest

from support.product import Product
from support.web import Site


@pytest.fixture
def serve():
    """Return a function that starts a Site; each is closed when the test ends."""
    sites = []

    def start(*arguments, **more):
        sites.append(Site(*arguments, **more))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def product(tmp_path):
    commands = Product(tmp_path)
    yield commands
    commands.kill_all()
