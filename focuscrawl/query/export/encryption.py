"""Encrypts a stream in the age format. The plain text passes through a pipe, and no file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any, BinaryIO

from focuscrawl.config.textfile import is_file, read_text
from focuscrawl.errors import CrawlError
from focuscrawl.query.export import require

Recipient = Any  # pyrage has a class for each kind of key

_EXPECTED = "expected a public key: age1..., ssh-ed25519 ... or ssh-rsa ..."


def read_recipients(values: Iterable[str]) -> list[Recipient]:
    """Each value is a public key, or a file with one on each line."""
    require("pyrage", "encrypt", "--encrypt-to")
    recipients = []
    for value in values:
        if not is_file(value):
            recipients.append(_recipient(value.strip(), "--encrypt-to", ", or a file of them"))
            continue
        lines = enumerate(map(str.strip, read_text(Path(value)).split("\n")), 1)
        keys = [(line, f"{value}:{at}") for at, line in lines if line and line[0] != "#"]
        if not keys:
            raise CrawlError(f"{value}: holds no public key")
        recipients += [_recipient(*key) for key in keys]
    return recipients


def _recipient(text: str, place: str, alternative: str = "") -> Recipient:
    import pyrage

    # No message repeats the text, which may be a secret.
    if "AGE-SECRET-KEY-" in text.upper() or "PRIVATE KEY" in text:
        advice = "give its public key, which `age-keygen -y` prints"
        raise CrawlError(f"{place}: this is a secret key; {advice}")
    kind = pyrage.ssh if text.startswith("ssh-") else pyrage.x25519
    try:
        return kind.Recipient.from_str(text)
    except pyrage.RecipientError:
        raise CrawlError(f"{place}: {_EXPECTED}{alternative}") from None


@contextmanager
def encrypted(output: BinaryIO, recipients: Sequence[Recipient]) -> Iterator[BinaryIO]:
    """If the caller fails, no final block is written, so that `age` reports a truncated file."""
    reading_end, writing_end = os.pipe()
    cipher = _Cipher(os.fdopen(reading_end, "rb"), output, recipients)
    cipher.start()
    try:
        # The pipe breaks when the cipher has failed, and its own error says more.
        with suppress(BrokenPipeError), os.fdopen(writing_end, "wb") as plain:
            yield plain
            plain.flush()
            cipher.is_complete = True
    finally:
        cipher.join()
    if cipher.error is not None:
        raise cipher.error


class _Cipher(Thread):
    """Runs pyrage on a thread, since it pulls from a file while the formats push into one."""

    def __init__(self, plain: BinaryIO, output: BinaryIO, recipients: Sequence[Recipient]) -> None:
        super().__init__(daemon=True)
        self._plain, self._output, self._recipients = plain, output, list(recipients)
        self.is_complete = False
        self.error: BaseException | None = None

    def run(self) -> None:
        import pyrage

        with self._plain:
            try:
                pyrage.encrypt_io(self, self, self._recipients)
            except BaseException as error:
                self.error = self.error or CrawlError(f"cannot encrypt: {error}")

    def read(self, size: int) -> bytes:
        data = self._plain.read(size)
        if not data and not self.is_complete:
            raise OSError("the export broke off")
        return data

    def write(self, data: bytes) -> int:
        try:
            return self._output.write(data)
        except Exception as error:  # pyrage would pass on only its text
            self.error = self.error or error
            raise

    def flush(self) -> None:
        """pyrage calls this, but the output's owner flushes it."""
