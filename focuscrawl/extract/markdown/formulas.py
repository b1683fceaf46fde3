"""Replaces each formula of a page with one element that holds its TeX.

A typeset formula is a heap of glyphs or a picture, with its source hidden nearby. This comes before
the main content is chosen, so that the source counts as text and the glyphs do not.
"""

import re
from html import escape

from mathml_to_latex.converter import MathMLToLaTeX

from focuscrawl.extract.html.markup import attribute, unescape
from focuscrawl.extract.html.parsing import Markup, parse
from focuscrawl.extract.markdown.elements import ends_of, name_of

INLINE, DISPLAY = "tex-inline", "tex-display"

# MathJax 2 keeps its input in scripts, which the parser would set aside.
_SCRIPT = re.compile(
    r"<script type=[\"']?math/tex([^<>]{0,200}+)>((?:[^<]++|<(?!/?script))*+)</script>"
)
_TYPESET_SCRIPT = re.compile(r'class="(?:mjx-chtml )?MathJax')
_TYPESET = re.compile(
    r'(?:math|mjx-container)(?: |$)|.* data-(?:tex|latex|formula)="'
    r'|.* class="(?:[^"]* )?(?:katex|katex-display|mwe-math-element|MathJax\w*)[" ]'
    r'|img .*(?:class="(?:[^"]* )?(?:tex|latex|math|mwe-math-fallback[\w-]*)[" ]|eeimg=")',
    re.DOTALL,
)
_MAYBE_TYPESET = re.compile("math|Math|mjx-|tex\\b|formula|eeimg")
_ON_ITS_OWN = re.compile(r'display="(?:block|true)"|(?:katex|mathml|image|source)-display|_Display')
_SOURCES = ("data-tex", "data-latex", "data-formula", "alttext")
_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)  # MediaWiki adds it to all
_COMMENT = re.compile(r"(?<!\\)%.*")

# What a browser would typeset. A lone dollar sign is money, unless the page loads a typesetter.
_DELIMITED = (
    r"\$\$(?P<display>[^$]{1,5000}+)\$\$|\\\[(?P<bracketed>(?:(?!\\[\[\]]).){1,5000}+)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>(?:equation|align|gather|multline|eqnarray)\*?)\}"
    r"(?:(?!\\(?:begin|end)\{(?P=name)\}).){1,5000}+\\end\{(?P=name)\})"
    r"|\\\((?P<inline>(?:(?!\\[()]).){1,5000}+)\\\)"
)
_WRITTEN = re.compile(_DELIMITED, re.DOTALL)
_WITH_DOLLARS = re.compile(
    rf"{_DELIMITED}|\$(?=\S)(?P<dollars>[^$]{{1,500}}+)(?<=\S)\$(?!\d)", re.S
)
_TYPESETTER = re.compile("mathjax|katex", re.IGNORECASE)
_VERBATIM = ("pre", "code", "kbd", "samp", "tt", "textarea", "title")
_SHIFTS = ("sup", "/sup", "sub", "/sub")
_MAX_MATHML = 2_000  # tags
_MAX_NESTING = 8  # wrappers of one formula


def parse_with_formulas(source: str) -> Markup:
    """Parse a page with its styling, and with `INLINE` and `DISPLAY` elements for its formulas."""
    written = _WITH_DOLLARS if _TYPESETTER.search(source) else _WRITTEN
    source, scripts = _SCRIPT.subn(_of_script, source)
    markup = parse(source, styled=True)
    ends = ends_of(markup.tags)
    tags: list[str] = []
    texts: list[str] = []

    def add(tex: str, is_display: bool, after: str) -> None:
        name = DISPLAY if is_display else INLINE
        tags.extend((name, f"/{name}"))
        texts.extend((escape(_tidy(tex), quote=False), after))

    def add_text(text: str) -> None:
        done = 0
        for found in written.finditer(text):
            texts[-1] += text[done : found.start()]
            kind, done = found.lastgroup or "", found.end()
            add(unescape(found[kind]), kind not in ("inline", "dollars"), "")
        texts[-1] += text[done:]

    position = verbatim = 0
    failures: list[int] = []  # the ends of the wrappers in which no source was found
    while position < len(ends):
        tag, end = markup.tags[position], ends[position]
        failures = [failure for failure in failures if failure > position]
        if len(failures) < _MAX_NESTING and _MAYBE_TYPESET.search(tag) and _TYPESET.match(tag):
            if scripts and _TYPESET_SCRIPT.search(tag):  # its script follows
                tags.extend(("span", "/span"))
                texts.extend(("", markup.texts[end]))
                position = end + 1
                continue
            if tex := _source(markup, position, end):
                add(tex, any(map(_ON_ITS_OWN.search, markup.tags[position : end + 1])), "")
                add_text(markup.texts[end])
                position = end + 1
                continue
            failures.append(end)
        if name_of(tag) in (*_VERBATIM, INLINE, DISPLAY):
            verbatim = max(verbatim, end)
        # Under their own names, the layout would rewrite these as plain text.
        tags.append(tag.replace("su", "tex-su", 1) if name_of(tag) in _SHIFTS else tag)
        texts.append(markup.texts[position] if position < verbatim else "")
        if position >= verbatim:
            add_text(markup.texts[position])
        position += 1
    return markup._replace(tags=tags, texts=texts)


def _of_script(found: re.Match[str]) -> str:
    name = DISPLAY if "display" in found[1] else INLINE
    tex = found[2].replace("% <![CDATA[", "").replace("%]]>", "")
    return f"<{name}>{escape(_tidy(tex))}</{name}>"


def _source(markup: Markup, start: int, end: int) -> str:
    """Return the TeX that a formula was made from, or else convert its MathML."""
    tags, texts = markup.tags[start : end + 1], markup.texts[start : end + 1]
    for tag, text in zip(tags, texts, strict=True):
        if tag.startswith("annotation ") and "tex" in attribute(tag, "encoding").lower():
            return unescape(text)
    for tag in tags:
        name = name_of(tag)
        sources = (*_SOURCES, "alt") if name == "img" else _SOURCES
        if tex := next(filter(None, (attribute(tag, source) for source in sources)), ""):
            return tex
        if name == "math":
            return _of_mathml(tags[tags.index(tag) :], texts[tags.index(tag) :])
    return ""


def _of_mathml(tags: list[str], texts: list[str]) -> str:
    if "/math" not in tags[:_MAX_MATHML]:
        return ""
    inside = zip(tags[: tags.index("/math")], texts, strict=False)
    xml = "".join(f"<{tag}>{text}" for tag, text in inside).replace("&nbsp;", " ")
    xml = re.sub("[\u2061-\u2064]", "", xml)  # invisible operators
    try:
        return str(MathMLToLaTeX().convert(f"{xml}</math>"))
    except Exception:  # it raises all kinds; the formula's characters are then read as text
        return ""


def _tidy(tex: str) -> str:
    head, _, last = tex.rpartition("\n")  # on one line, a comment would swallow what follows
    tex = " ".join(f"{_COMMENT.sub('', head)} {last}".split())
    return styled[1].strip() if (styled := _STYLE.fullmatch(tex)) else tex
