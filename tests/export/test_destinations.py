"""S3 here is a stand-in for its multipart upload. scripts/check_s3.py uses a real server."""

import gc
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from s3fs import S3FileSystem

from focuscrawl.errors import CrawlError
from focuscrawl.export import destinations
from focuscrawl.export.destinations import destination

MIB = 2**20


class Uploads(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # for `Expect: 100-continue`

    def answer(self):
        store, (key, _, query) = self.server, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = 200, "<Result><UploadId>1</UploadId></Result>"
        if not key.startswith("/bucket/"):
            status, reply = 403, "<Error><Code>AccessDenied</Code><Message>No.</Message></Error>"
        elif query == "uploads":
            store.parts[key] = []
        elif self.command == "PUT":
            store.parts[key].append(body)
        elif self.command == "POST":
            store.objects[key] = b"".join(store.parts.pop(key))
        else:
            del store.parts[key]
        self.send_response(status)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", len(reply))
        self.end_headers()
        self.wfile.write(reply.encode())

    do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def store(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Uploads)
    server.parts, server.objects = {}, {}
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    for name in list(os.environ):
        if name.startswith(("AWS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(destinations, "_PART_SIZE", 5 * MIB)
    S3FileSystem.clear_instance_cache()
    yield server
    server.shutdown()
    server.server_close()


def test_an_export_reaches_the_bucket(crawled, store):
    crawled.run("export", crawled.out, "--output", "s3://bucket/tea/pages.xml")
    expected = crawled.run("export", crawled.out, "--format", "xml").stdout.encode()
    assert store.objects == {"/bucket/tea/pages.xml": expected}


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("size", [10, 6 * MIB])
def test_a_failure_leaves_the_earlier_object_and_no_parts(store, size):
    store.objects["/bucket/a"] = b"earlier"
    with pytest.raises(KeyboardInterrupt), destination("s3://bucket/a") as output:
        output.write(bytes(size))
        assert bool(store.parts) == (size > 5 * MIB)
        raise KeyboardInterrupt
    del output
    gc.collect()
    assert (store.objects, store.parts) == ({"/bucket/a": b"earlier"}, {})


def test_a_refusal_is_one_line(store):
    with pytest.raises(CrawlError, match=r"other/a: .*No\.$"), destination("s3://other/a") as to:
        to.write(b"x")


def test_missing_credentials_are_named(store, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(CrawlError, match="set AWS_ACCESS_KEY_ID"), destination("s3://bucket/a"):
        pass


@pytest.mark.parametrize("name", ["s3://bucket", "s3://bucket/folder/", "s3:///a", "gs://bucket/a"])
def test_other_urls_are_refused(name):
    with pytest.raises(CrawlError, match="s3://BUCKET/KEY"):
        destination(name)


def test_a_failure_leaves_the_earlier_file(tmp_path):
    target = tmp_path / "a.csv"
    target.write_text("earlier")
    with pytest.raises(KeyError), destination(str(target)) as output:
        output.write(b"later")
        raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
