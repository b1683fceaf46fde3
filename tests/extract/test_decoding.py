import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.urls.canonical import Resolver
from focuscrawl.extract.decoding import decode, encoding_named
from support.shared import SHARED, needs_shared

SIMPLIFIED = "河边的旧仓库改成了一座小剧场，周末常有年轻人来排练，附近的居民也喜欢过来看看。"
TRADITIONAL = "河邊的舊倉庫改成了一座小劇場，週末常有年輕人來排練，附近的居民也喜歡過來看看。"
JAPANESE = "川沿いの古い倉庫は小さな劇場になり、週末には若い人たちが練習をしにやって来ます。"
KOREAN = "강가의 오래된 창고는 작은 극장이 되었고 주말에는 젊은 사람들이 연습하러 찾아옵니다."
RUSSIAN = "Старый склад у реки стал маленьким театром, и по выходным там репетирует молодёжь."
FRENCH = "Le vieil entrepôt près de la rivière est devenu un théâtre où l’on répète l’été."
LABELS = [
    "utf-8",
    "utf-16",
    "utf-16be",
    "gbk",
    "big5",
    "shift_jis",
    "euc-jp",
    "iso-2022-jp",
    "euc-kr",
    "latin1",
    "tis-620",
    "koi8-u",
    "iso-8859-8-i",
    "iso-8859-16",
    "macintosh",
    "x-mac-cyrillic",
    "x-user-defined",
    "hz-gb-2312",
]


def page(text, codec, meta=None):
    label = f"<meta charset={meta}>" if meta else ""
    return f"<html><head>{label}</head><body><p>{text}</p></body></html>".encode(codec)


@pytest.mark.parametrize(
    ("text", "codec", "header", "meta", "name"),
    [
        (SIMPLIFIED, "gbk", "GB2312", None, "gb18030"),
        (SIMPLIFIED + "堃𠀀", "gb18030", None, "gb2312", "gb18030"),
        (TRADITIONAL, "gbk", None, "gbk", "gb18030"),
        (TRADITIONAL + "嘅", "big5hkscs", "big5", None, "big5"),
        (RUSSIAN, "koi8_r", "koi8-r", "windows-1251", "koi8-r"),
        (FRENCH, "cp1252", "iso-8859-1", None, "windows-1252"),
        ("联通", "gbk", "gbk", None, "gb18030"),
        ("犇骉", "gbk", "gbk", None, "gb18030"),
        (SIMPLIFIED, "utf-16-le", "utf-16", None, "utf-16le"),
    ],
)
def test_a_right_label_is_believed(text, codec, header, meta, name):
    content_type = f'text/html; Charset="{header}"' if header else "text/html"
    decoded, found = decode(page(text, codec, meta), content_type)
    assert (text in decoded, found) == (True, name)


@pytest.mark.parametrize(
    ("text", "codec", "header", "meta"),
    [
        (SIMPLIFIED, "gbk", "utf-8", "gbk"),
        (SIMPLIFIED, "gbk", "utf-8", "utf-8"),
        (SIMPLIFIED, "gbk", "no-such-thing", None),
        (SIMPLIFIED, "utf-8", "gbk", "gbk"),
        (SIMPLIFIED, "utf-8", "utf-16", None),
    ],
)
def test_a_plainly_wrong_label_is_overruled(text, codec, header, meta):
    assert text in decode(page(text, codec, meta), f"text/html; charset={header or ''}")[0]


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (SIMPLIFIED, "gbk"),
        ("后台", "gbk"),
        (TRADITIONAL, "big5"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        (KOREAN, "euc_kr"),
        (RUSSIAN, "cp1251"),
        (FRENCH, "cp1252"),
    ],
)
def test_detection_sees_past_a_long_script(text, codec):
    body = f"<script>{'f();' * 50_000}</script><p>{text}</p>".encode(codec)
    assert text in decode(body)[0]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_wins_and_is_removed(codec):
    assert decode(f"\ufeff{SIMPLIFIED}".encode(codec), "text/plain; charset=big5")[0] == SIMPLIFIED


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
def test_a_stray_byte_costs_one_character_and_no_markup(codec):
    text = f"<h1>小剧场</h1><p>{SIMPLIFIED}"
    body = text.encode(codec) + b"\xe4</p>"
    assert decode(body, f"text/html; charset={codec}")[0] == text + "\ufffd</p>"


def test_unlabelled_utf8_may_end_inside_a_character():
    assert decode(SIMPLIFIED.encode()[:-1])[1] == "utf-8"


def test_a_page_may_end_anywhere():
    whole = '<?xml version="1.0"?><!-- a --><meta http-equiv=content-type content="charset=gbk">'
    assert all(decode(whole[:end].encode())[0] == whole[:end] for end in range(len(whole)))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.binary(max_size=200), st.sampled_from(["", "rot13", *LABELS]))
def test_any_bytes_decode_to_valid_text(body, label):
    text, name = decode(body, f"text/html; charset={label}")
    assert encoding_named(name) == name
    assert Resolver("http://a.test/", name).resolve("?汉")
    assert text.encode().decode() == text


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from([(SIMPLIFIED, "gbk"), (TRADITIONAL, "big5"), (SIMPLIFIED, "utf-16")]),
    st.sampled_from([None, "nonsense", "right"]),
    st.data(),
)
def test_a_sentence_of_chinese_survives_a_missing_or_unknown_label(written, label, data):
    characters, codec = written
    text = "".join(data.draw(st.permutations(characters)))
    assert text in decode(page(text, codec, codec if label == "right" else label))[0]


@needs_shared
def test_the_html5lib_encoding_suite():
    results = []
    for path in sorted((SHARED / "suites/encoding").glob("*.dat")):
        for case in path.read_bytes().split(b"#data\n")[1:]:
            body, _, expected = case.partition(b"\n#encoding\n")
            results.append(decode(body)[1] == expected.decode().strip().lower())
    assert len(results) == 82
    assert sum(results) >= 47
