"""Writes exponents, subscripts and fractions as plain text that still means the same.

Search and keywords fold `m²` and `CO₂` to `m2` and `co2`, which is how people type them. They would
also fold `10⁶` to `106`, and a name with a footnote to a new word, so those are written `10^6`.
"""

import re

from focuscrawl.extract.html.markup import end_of

_RAISED = str.maketrans("0123456789+-−–＋－", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁺⁻")
_LOWERED = str.maketrans("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ")
_FIGURES = re.compile(r"[-+−–＋－0-9]+")
_LOWERS = re.compile(r"[0-9].*|[-+−=()0-9aehijklmnoprstuvx]+")
_TERM = re.compile(r"[-+−–]?(?:\d+(?:\.\d+)?|[^\W\d_]+)|\([^()]*\)")
# Ordinals, trade marks, references in brackets and the like read well as they are.
_NO_NOTATION = re.compile(r"\[.*|st|nd|rd|th|TM|SM|[^\w+−-]*|.*[\u3400-\u9fff].*", re.DOTALL)
_JOINS = re.compile(r"(?:\d|[A-Za-z]{4})$")
_START = re.compile("s")
_LONGEST = 24  # characters; more is small print
_MAX_TAGS = 60


def write_notation(tags: list[str], letters: str, texts: list[str]) -> None:
    """Rewrite the `texts` of the elements with the letter `s`, from the inside out."""
    for start in reversed([found.start() for found in _START.finditer(letters)]):
        end = end_of(tags, start, start + _MAX_TAGS)
        name = tags[start].partition(" ")[0]
        if name[0] == "m":
            _write_formula(name, _children(tags, start, end), texts)
        elif not _NO_NOTATION.fullmatch(text := "".join(texts[start:end]).strip()):
            base = "".join(texts[max(start - 4, 0) : start])[-4:]
            if texts[end : end + 1] in (["/"], ["⁄"]) and tags[end + 1 : end + 2] == ["sub"]:
                base = ""  # a fraction's numerator is no exponent
            is_raised = name == "sup" or (name != "sub" and "super" in tags[start])
            if len(text) <= _LONGEST:
                _replace(texts, range(start, end), _script(base, text, is_raised))


def _write_formula(name: str, parts: list[range], texts: list[str]) -> None:
    """MathML gives the base or the numerator first."""
    words = ["".join("".join(texts[part.start : part.stop]).split()) for part in parts]
    if len(parts) != (3 if name == "msubsup" else 2) or not all(words):
        return
    if name == "mfrac":
        words = [f" {_grouped(words[0])}", f"/{_grouped(words[1])} "]
    else:
        words[1] = _script(words[0], words[1], name == "msup")
        words[2:] = [_script(words[0], word, True) for word in words[2:]]
    for part, word in zip(parts, words, strict=True):
        texts[part.start : part.stop + 1] = [word, *[""] * len(part)]


def _children(tags: list[str], start: int, end: int) -> list[range]:
    children: list[range] = []
    while (start := start + 1) < end:
        children.append(range(start, start := end_of(tags, start, end)))
    return children


def _script(base: str, text: str, is_raised: bool) -> str:
    if is_raised:
        fits = _FIGURES.fullmatch(text) and not _JOINS.search(base[-4:])
        return text.translate(_RAISED) if fits else f"^{_grouped(text)}"
    fits = _LOWERS.fullmatch(text) and not base[-1:].isdigit()
    return text.translate(_LOWERED) if fits else f"_{_grouped(text)}"


def _grouped(text: str) -> str:
    return text if _TERM.fullmatch(text) else f"({text})"


def _replace(texts: list[str], span: range, text: str) -> None:
    """Put `text` where the span's first words were, so that a link keeps them."""
    at = next(at for at in span if texts[at].strip())
    space = " " if "".join(texts[span.start : span.stop])[-1].isspace() else ""
    texts[span.start : span.stop] = [""] * len(span)
    texts[at] = text + space
