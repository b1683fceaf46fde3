"""Draws harvest against pages fetched as SVG, with no plotting library."""

from collections.abc import Mapping, Sequence
from html import escape
from statistics import mean

_LEFT, _TOP, _WIDTH, _HEIGHT = 50, 30, 400, 220
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
_POINTS = 40


def harvest_plot(title: str, curves: Mapping[str, Sequence[Sequence[bool]]]) -> str:
    """`curves` holds each strategy's crawls, and a crawl says whether each fetch was on topic."""
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="570" height="300" '
        'font-family="sans-serif" font-size="12"><rect width="570" height="300" fill="white"/>',
        _text(0.5, 1.06, f"Harvest so far on {title}"),
        _text(0.5, -0.18, "Pages fetched, as a share of the topic's budget"),
    ]
    for step in (0, 0.25, 0.5, 0.75, 1):
        parts.append(_line([(0, step), (1, step)], "#ddd", 1))
        parts += [_text(-0.06, step - 0.02, f"{step:g}"), _text(step, -0.08, f"{step:.0%}")]
    shares = [step / _POINTS for step in range(1, _POINTS + 1)]
    for (name, crawls), colour in zip(curves.items(), _COLOURS, strict=False):
        rates = [mean(mean(c[: max(round(s * len(c)), 1)]) for c in crawls) for s in shares]
        parts.append(_line(list(zip(shares, rates, strict=True)), colour, 2))
        parts.append(_text(1.14, rates[-1] - 0.02, f"{name} {rates[-1]:.2f}", colour))
    return "\n".join([*parts, "</svg>\n"])


def _place(x: float, y: float) -> tuple[int, int]:
    return round(_LEFT + _WIDTH * x), round(_TOP + _HEIGHT * (1 - y))


def _text(x: float, y: float, text: str, colour: str = "#222") -> str:
    left, top = _place(x, y)
    return f'<text x="{left}" y="{top}" fill="{colour}" text-anchor="middle">{escape(text)}</text>'


def _line(points: Sequence[tuple[float, float]], colour: str, width: int) -> str:
    path = " ".join("{},{}".format(*_place(*point)) for point in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'
