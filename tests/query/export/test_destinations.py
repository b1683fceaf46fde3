"""S3 here is a small server with only the multipart upload. scripts/check_s3.py uses a real one."""

import gc
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from zipfile import ZipFile

import pytest
from s3fs import S3FileSystem

from focuscrawl.errors import CrawlError
from focuscrawl.query.export import destinations
from focuscrawl.query.export.destinations import destination

MIB = 2**20


class Uploads(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # for `Expect: 100-continue`

    def answer(self):
        store, (key, _, query) = self.server, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = 200, "<Result><UploadId>1</UploadId></Result>"
        if not key.startswith("/bucket/"):
            status, reply = 403, "<Error><Code>AccessDenied</Code><Message>No.</Message></Error>"
        elif any("checksum" in name.lower() for name in self.headers):  # as Alibaba OSS does
            status, reply = 400, "<Error><Code>InvalidArgument</Code></Error>"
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
    expected = crawled.read("export", crawled.out, "--format", "xml").encode()
    assert store.objects == {"/bucket/tea/pages.xml": expected}


def test_a_store_that_wants_it_gets_the_bucket_in_the_host(store, monkeypatch):
    def address():  # signing a URL sends nothing
        return S3FileSystem(config_kwargs=destinations._client_config()).url("bucket/a")

    assert address().startswith(f"http://127.0.0.1:{store.server_port}/bucket/a?")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "https://oss-cn-hangzhou.aliyuncs.com")
    assert address().startswith("https://bucket.oss-cn-hangzhou.aliyuncs.com/a?")


def test_markdown_reaches_it_as_a_zip(crawled, store):
    crawled.read("export", crawled.out, "--format", "markdown", "--output", "s3://bucket/tea.zip")
    with ZipFile(BytesIO(store.objects["/bucket/tea.zip"])) as archive:
        assert [archive.read(name)[:4] for name in archive.namelist()] == [b"---\n"] * 2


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


def test_an_export_of_a_running_crawl_does_not_wait_for_its_reader(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    written, sizes = threading.Event(), []

    def read_late():
        with pipe.open("rb") as file:
            sizes.append((written.wait(20), len(file.read())))

    (reader := threading.Thread(target=read_late)).start()
    with destinations.spooled(destination(str(pipe))) as output:
        output.write(bytes(MIB))
        written.set()
    reader.join()
    assert sizes == [(True, MIB)]


def test_a_failure_leaves_the_earlier_file(tmp_path):
    target = tmp_path / "a.csv"
    target.write_text("earlier")
    with pytest.raises(KeyError), destination(str(target)) as output:
        output.write(b"later")
        raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
