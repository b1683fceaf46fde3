"""Where an export goes. One that fails leaves an earlier file or object of its name as it was."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from focuscrawl.config.textfile import expanded
from focuscrawl.errors import CrawlError
from focuscrawl.export import require

STANDARD_OUTPUT = "-"

_PART_SIZE = 32 * 2**20  # S3 takes 10,000 parts
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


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


@contextmanager
def _object(url: str) -> Iterator[BinaryIO]:
    require("s3fs", "s3", "an export to S3")
    # With no credentials at hand, the client would ask a link-local address for some.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
    from s3fs import S3FileSystem

    try:
        storage = S3FileSystem(fixed_upload_size=True)  # some stores want parts of one size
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
