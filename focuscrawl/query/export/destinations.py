"""Opens an export's file or S3 object. A failed export leaves an earlier one as it was."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast
from urllib.parse import urlsplit

from focuscrawl.config.textfile import expanded
from focuscrawl.errors import CrawlError
from focuscrawl.query.export import require

STANDARD_OUTPUT = "-"

_PART_SIZE = 32 * 2**20  # S3 takes 10,000 parts
# The stores of Alibaba, Tencent, Huawei and Volcengine refuse a bucket's name in the path.
_BUCKET_IN_HOST = (".aliyuncs.com", ".myqcloud.com", ".myhuaweicloud.com", ".volces.com")
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


@contextmanager
def spooled(opened: AbstractContextManager[BinaryIO]) -> Iterator[BinaryIO]:
    """Gather in a file what is to go to a pipe or an upload, either of which may stall.

    A running crawl's write-ahead log grows for as long as an export reads the database.
    """
    with opened as output:
        if output.seekable():
            yield output
            return
        with TemporaryFile() as spool:
            yield cast(BinaryIO, spool)
            spool.seek(0)
            shutil.copyfileobj(spool, output)


def destination(name: str) -> AbstractContextManager[BinaryIO]:
    if name == STANDARD_OUTPUT:
        return nullcontext(sys.stdout.buffer)
    scheme = _SCHEME.match(name)
    if scheme is None:
        return _file(expanded(name))
    bucket, _, key = name[scheme.end() :].partition("/")
    if scheme[1].lower() not in ("s3", "s3a") or not bucket or not key or key.endswith("/"):
        raise CrawlError(f"{name}: expected a file, or s3://BUCKET/KEY")
    return _object(f"s3://{bucket}/{key}")


@contextmanager
def _file(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise CrawlError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _client_config() -> dict[str, object]:
    """Stores other than Amazon's may refuse the chunked checksums that the client would add."""
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if not endpoint:
        return {}
    config: dict[str, object] = {"request_checksum_calculation": "when_required"}
    if (urlsplit(endpoint).hostname or "").endswith(_BUCKET_IN_HOST):
        config["s3"] = {"addressing_style": "virtual"}
    return config


@contextmanager
def _object(url: str) -> Iterator[BinaryIO]:
    require("s3fs", "s3", "an export to S3")
    # With no credentials at hand, the client would ask a link-local address for some.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
    from s3fs import S3FileSystem

    try:
        # Some stores want parts of one size.
        storage = S3FileSystem(fixed_upload_size=True, config_kwargs=_client_config())
        # With autocommit, closing the file after a failure would publish what it holds.
        file = storage.open(url, "wb", block_size=_PART_SIZE, autocommit=False)
        try:
            yield file
            file.close()
            file.commit()
        except BaseException:
            file.closed = True
            with suppress(OSError, BotoCoreError, ClientError):
                file.discard()
            raise
    except NoCredentialsError:
        advice = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
        raise CrawlError(f"{url}: no credentials; {advice}") from None
    except (OSError, ValueError, BotoCoreError, ClientError) as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise CrawlError(f"{url}: cannot write it: {reason}") from None
