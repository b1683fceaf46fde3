import errno
import io
import os
import subprocess
from xml.etree import ElementTree

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pyrage import x25519

from focuscrawl.errors import CrawlError
from focuscrawl.query.export.encryption import encrypted, read_recipients

SOMEONE = str(x25519.Identity.generate().to_public())


def test_age_decrypts_an_xml_export(crawled, age, tmp_path):
    target = tmp_path / "pages.xml.age"
    crawled.run("export", crawled.out, "--encrypt-to", age.recipient, "--output", target)
    assert "绿茶".encode() not in target.read_bytes()
    plain = age.decrypt(target.read_bytes())
    assert plain.decode() == crawled.read("export", crawled.out, "--format", "xml")
    titles = [page.findtext("title") for page in ElementTree.fromstring(plain)]
    assert titles == ["绿茶 <b>", "=tea()"]


def test_each_recipient_in_a_file_can_decrypt(age, tmp_path):
    key, form = Ed25519PrivateKey.generate(), serialization
    public = key.public_key().public_bytes(form.Encoding.OpenSSH, form.PublicFormat.OpenSSH)
    keys = tmp_path / "keys.txt"
    keys.write_text(f"# us\r\n\r\n {age.recipient} \r\n{public.decode()} a@b\r\n", "utf-8-sig")
    output = io.BytesIO()
    with encrypted(output, read_recipients([SOMEONE, str(keys)])) as plain:
        plain.write(b"tea")
    assert age.decrypt(output.getvalue()) == b"tea"
    age.identity.write_bytes(
        key.private_bytes(form.Encoding.PEM, form.PrivateFormat.OpenSSH, form.NoEncryption())
    )
    assert age.decrypt(output.getvalue()) == b"tea"


@pytest.mark.parametrize("blocks", [0, 40])
def test_it_encrypts_as_it_goes(age, blocks):
    output, block = io.BytesIO(), os.urandom(2**16)
    with encrypted(output, read_recipients([age.recipient])) as plain:
        for done in range(blocks):
            assert output.tell() >= (done - 20) * len(block)
            plain.write(block)
    assert age.decrypt(output.getvalue()) == block * blocks


def test_a_stream_that_broke_off_does_not_pass_for_whole(age):
    output = io.BytesIO()
    with pytest.raises(KeyError), encrypted(output, read_recipients([age.recipient])) as plain:
        plain.write(bytes(200_000))
        raise KeyError
    with pytest.raises(subprocess.CalledProcessError):
        age.decrypt(output.getvalue())


@pytest.mark.parametrize("size", [1000, 2**21])
def test_the_outputs_own_error_comes_through(size):
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > 500:
                raise OSError(errno.ENOSPC, "full")
            return super().write(data)

    with pytest.raises(OSError, match="full"), encrypted(Full(), read_recipients([SOMEONE])) as to:
        to.write(bytes(size))


def test_a_wrong_key_is_placed_and_never_shown(tmp_path):
    secret, file = str(x25519.Identity.generate()), tmp_path / "keys"
    for text, problem in [
        (f"# mine\n{secret}", "keys:2: this is a secret key"),
        (f"{SOMEONE}\n{SOMEONE[:-1]}", "keys:2: expected a public key"),
        ("# none yet", "holds no public key"),
    ]:
        file.write_text(text)
        with pytest.raises(CrawlError, match=problem) as caught:
            read_recipients([str(file)])
        assert secret not in str(caught.value)
    with pytest.raises(CrawlError, match="or a file of them"):
        read_recipients(["missing.txt"])


def test_a_name_that_promises_encryption_gets_no_plain_text(crawled, tmp_path):
    done = crawled.run("export", crawled.out, "--output", tmp_path / "a.csv.age", check=False)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "add --encrypt-to" in done.stderr
