"""One spelling for text that differs only in case, width or Chinese script."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
HAN_RUN = re.compile(f"[{HAN}]+")
_COMMON_FORMS = [(it, unicodedata.normalize("NFKC", it)) for it in "，：；（）！？\xa0\u3000"]


def fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    for wide, plain in _COMMON_FORMS:  # most text is then in NFKC, which is quick to check
        text = text.replace(wide, plain)
    if "\n" in text and len(text.encode(errors="replace")) < 1.02 * len(text):
        # A few accents need not send a whole English page the slow way.
        return "\n".join(map(fold_case, text.split("\n")))
    return unicodedata.normalize("NFKC", text).casefold()


def simplify(text: str) -> str:
    """Convert characters only: converting vocabulary too would turn 程序 into 进程."""
    return _converter("t2s").convert(text) if text else text


def regional_form(word: str) -> str:
    """Swap mainland and Taiwan vocabulary, and simplify: 软件 for 軟體, and 软体 for 软件."""
    if simplify(word) != word and (mainland := _converter("tw2sp").convert(word)) != simplify(word):
        return str(mainland)
    return simplify(_converter("s2twp").convert(word))


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name)
