"""A real `focuscrawl serve`, its API as a script would use it, and a real Chromium."""

import json
import signal
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import psutil

from focuscrawl.fetch.browser.features import DISABLE_FEATURES
from support.forkserver import children_of
from support.product import LOOPBACK, Product, wait_until
from support.programs import chromium_program

_QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server", DISABLE_FEATURES,
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost",
]  # fmt: skip


class ApiResponse(NamedTuple):
    """One response, read to its end."""

    status: int
    headers: object
    body: bytes

    @property
    def data(self):
        return json.loads(self.body)


class Console:
    """Runs `focuscrawl serve` on a folder, and calls its API with the token."""

    def __init__(self, folder, *flags, networks=LOOPBACK, env=None, forks_children=True):
        self.folder = folder
        self.product = Product(folder.parent, forks_children)
        self.process = self.product.start(
            "focuscrawl", "serve", folder, "--port", 0, "--networks", networks, *flags, env=env
        )
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.process.communicate()[1]
        self.origin, _, self.token = self.link.partition("/#token=")

    def request(self, method, path, body=None, headers=None, **query):
        """A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        target = quote(path, safe="/%") + (f"?{urlencode(query, doseq=True)}" if query else "")
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with closing(HTTPConnection(urlsplit(self.origin).netloc, timeout=120)) as connection:
            sent = {name: value for name, value in headers.items() if value is not None}
            connection.request(method, target, content, sent)
            response = connection.getresponse()
            return ApiResponse(response.status, response.headers, response.read())

    def call(self, method, path, body=None, **query):
        answer = self.request(method, f"/api/{path}", body, **query)
        assert answer.status < 300, answer.body
        return answer.data

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, /, **body):
        return self.call("POST", path, body)

    def await_status(self, name, condition):
        def look():
            status = self.get(f"crawls/{name}")
            return condition(status) and status

        return wait_until(look, 120, every=0.1)

    def await_end(self, name):
        status = self.await_status(name, lambda s: s["state"] not in ("running", "paused"))
        wait_until(lambda: not (self.folder / name / "running").exists())
        return status

    def interrupt(self):
        """Leaves the crawls running. It fails if the console has printed a traceback."""
        self.process.send_signal(signal.SIGINT)
        return self.product.finish(self.process)

    def close(self):
        if self.process.poll() is None:
            for child in children_of(self.process):
                with suppress(psutil.Error):
                    child.kill()
            self.interrupt()


@contextmanager
def chromium():
    """It can resolve no name, and so reaches nothing but loopback."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    program = chromium_program()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET, timeout=120_000)
        with closing(browser):
            yield browser


def click_in_page(tab, text):
    """Click with the mouse on a text in the rule studio's frame, and wait for its field."""
    tab.wait_for_selector(".frame[data-ready]")
    element = tab.frame_locator("iframe").get_by_text(text, exact=True).first
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    with tab.expect_response("**/rule?"):
        tab.mouse.click(box["x"] + 5, box["y"] + box["height"] / 2)


def press(tab, name, within="body"):
    tab.locator(within).get_by_role("button", name=name, exact=True).click()


def open_menu(tab, name):
    tab.locator(".menu summary", has_text=name).click()


def exported(tab, label="Pages as JSON Lines"):
    open_menu(tab, "Download")
    return [json.loads(line) for line in downloaded(tab, label).splitlines()]


def open_view(tab, console, path):
    tab.goto(f"{console.origin}/#/{path}")


def download(tab, label):
    with tab.expect_download() as started:
        tab.get_by_role("button", name=label).click()
    return started.value.path()


def downloaded(tab, label):
    return download(tab, label).read_text(encoding="utf-8-sig")
