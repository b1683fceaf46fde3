"""Detects the language of a text, by its script and its commonest words."""

import re

from resiliparse.parse.lang import detect_fast, supported_langs

_SAMPLE = 600  # characters, from each of three places
_HAN = re.compile("[\u3400-\u9fff]+")
_KANA = re.compile("[\u3041-\u30fa]+")
_CJK_RUN = re.compile("[\u3400-\u9fff\u3041-\u30fa\uac00-\ud7a3]+")  # the last are Hangul
_TAG = re.compile(r"\s*([a-z]{2})(?![a-z])")
# Words that other languages in the Latin script, and programs, hardly use.
_ENGLISH = frozenset(
    {"the", "of", "and", "that", "with", "are", "from", "this", "which", "have", "you", "it", "be"}
)
_CJK = ("zh", "ja", "ko")
# A rare language is often mistaken for its large neighbour's, so it needs the page's word too.
_COMMON = "ar bg cs da de el en es fa fi fr he hi hu id it nl no pl pt ro ru sv th tr uk vi"
_KNOWN = frozenset(supported_langs())
_ENOUGH_WORDS = 12  # to overrule the page's own claim, or to guess without one


def detect_language(text: str, declared: str = "") -> str | None:
    """Return the ISO 639-1 code, or None if there is no telling.

    `declared` is the page's `lang` attribute. Templates often get it wrong, so it only decides
    what the text leaves open.
    """
    hint = tag[1] if (tag := _TAG.match(declared.lower())) else None
    if len(text) > 3 * _SAMPLE:
        text = " ".join(text[n * len(text) // 3 :][:_SAMPLE] for n in range(3))
    is_latin = len(text.encode(errors="replace")) - len(text) <= len(text) / 25
    if is_latin and hint not in _CJK and text.count(" the ") > max(len(text) / 150, 5):
        return "en"
    words = [word for word in text.lower().split() if word.isalpha() and word[0] < "\u3000"]
    english = sum(map(_ENGLISH.__contains__, words))
    cjk = "" if text.isascii() else "".join(_CJK_RUN.findall(text))
    others = _HAN.sub("", cjk)
    han, hangul = len(cjk) - len(others), len(_KANA.sub("", others))
    kana = len(others) - hangul
    # Code has few plain words and fewer English ones, so it cannot outvote the prose around it.
    if han + kana + hangul > max(6 * english, len(words) / (8 if hint in _CJK else 2)):
        if hangul > han + kana:
            return "ko"
        return "ja" if kana > han / 5 or (hint == "ja" and (kana or han < 50)) else "zh"
    if english >= max(len(words) / 14, 1 if hint in (None, *_CJK) else 3):
        return "en"
    plain = " ".join(words)
    if len(words) < _ENOUGH_WORDS:
        return hint or ("en" if words and plain.isascii() else None)
    if plain.isascii() and (english > 1 or hint == "en"):
        return "en"  # a list or a table, which has few of the small words
    common = _COMMON.split()
    guess, _ = detect_fast(plain, langs=[*common, hint] if hint in _KNOWN else common)
    return guess if len(guess) == 2 else hint
