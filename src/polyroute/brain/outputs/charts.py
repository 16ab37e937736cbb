"""A table of the brief as inline SVG. Only cells that were checked are drawn."""

import math
from collections.abc import Iterator, Sequence

from markupsafe import escape
from msgspec import Struct

from polyroute.figures import cells, words
from polyroute.figures.figure import Figure
from polyroute.formats.text import one_line

_WIDTH, _HEIGHT = 480, 220
_BAR, _LABEL = 14, 18
_MOST_SERIES, _MOST_LABELS = 4, 6
_LETTER = 8.3
"""The width of one, roughly."""


class Series(Struct, frozen=True):
    name: str
    values: Sequence[float | None]
    texts: Sequence[str]


def _series_of(header: Sequence[str], rows: Sequence[Sequence[str]], decimal_comma: bool) -> list[Series]:
    """The columns of amounts that have the unit of the first. Other units would need another axis."""
    series, first_kind = [], None
    for number, name in enumerate(header[1:], start=1):
        heading = cells.heading((words.plain(name),), decimal_comma)
        texts = [row[number] if number < len(row) else "" for row in rows]
        amounts = [_amount(text, heading, decimal_comma) for text in texts]
        units = {frozenset(each.unit.items()) - {("", 1)} for each in amounts if each}
        if len(units) != 1 or sum(map(bool, amounts)) < 2:
            continue
        # Without a unit that code knows, only the brackets of "Wind (m/s)" tell columns apart.
        kind = units, "" if any(units) else name.partition("(")[2]
        first_kind = first_kind or kind
        if kind == first_kind:
            series.append(Series(name, [_signed(each) if each else None for each in amounts], texts))
    return series[:_MOST_SERIES]


def _amount(cell: str, heading: cells.Heading, decimal_comma: bool) -> Figure | None:
    row, headings = ["", words.plain(cell)], [cells.Heading(), heading]
    found = [each.figure for each in cells.in_row(row, headings, cells.Heading(), decimal_comma)]
    return found[0] if len(found) == 1 and found[0].is_amount else None


def _signed(amount: Figure) -> float:
    return -amount.size if amount.is_negative else amount.size


def figure(kind: str, header: Sequence[str], rows: Sequence[Sequence[str]], decimal_comma: bool) -> str:
    """Empty if the table has no column that can be drawn."""
    series, labels = _series_of(header, rows, decimal_comma), [row[0] for row in rows]
    if not series:
        return ""
    said = ". ".join(
        f"{each.name}: " + "; ".join(f"{a}, {b}" for a, b in zip(labels, each.texts, strict=True) if b)
        for each in series
    )
    height, shapes = (_bars if kind == "bar" else _lines)(labels, series)
    keys = "".join(f'<span class="key s{n}">{escape(each.name)}</span> ' for n, each in enumerate(series))
    return (
        f'<figure class="chart"><figcaption>{keys}</figcaption>\n'
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(said)}">'
        f"<title>{escape(said)}</title>\n{''.join(shapes)}</svg></figure>\n"
    )


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _range(series: Sequence[Series]) -> tuple[float, float]:
    values = [value for each in series for value in each.values if value is not None]
    return (min(0, *values), max(0, *values)) if any(values) else (0, 1)


def _bars(labels: Sequence[str], series: Sequence[Series]) -> tuple[int, list[str]]:
    """They lie flat and start at 0, so that long labels fit a phone and lengths can be compared."""
    low, high = _range(series)
    names = [one_line(each, 22) for each in labels]
    left = max(map(len, names)) * _LETTER + 8
    room = _WIDTH - left - min(max(len(text) for each in series for text in each.texts), 18) * _LETTER - 8
    zero, shapes, y = left - low / (high - low) * room, [], 4
    for place, name in enumerate(names):
        shapes.append(_text(left - 8, y + len(series) * (_BAR + 2) / 2 + 3, name, "end"))
        for number, each in enumerate(series):
            if (value := each.values[place]) is not None:
                length = abs(value) / (high - low) * room
                x = zero - length if value < 0 else zero
                shapes.append(
                    f'<rect class="s{number}" x="{x:.1f}" y="{y}" width="{length:.1f}" height="{_BAR}"/>'
                )
                shapes.append(_text(x + length + 5, y + _BAR - 3, one_line(each.texts[place], 18)))
            y += _BAR + 2
        y += 6
    return y, [*shapes, f'<path class="axis" d="M{zero:.1f} 0V{y - 4}"/>']


def _lines(labels: Sequence[str], series: Sequence[Series]) -> tuple[int, list[str]]:
    low, high = _range(series)
    step = math.ceil(len(labels) / _MOST_LABELS)
    margin, bottom = 44, _HEIGHT - _LABEL - 8
    xs = [margin + n * (_WIDTH - 2 * margin) / (len(labels) - 1) for n in range(len(labels))]

    def y_of(value: float) -> float:
        return bottom - (value - low) / (high - low) * (bottom - _LABEL - 6)

    def shapes() -> Iterator[str]:
        yield f'<path class="axis" d="M14 {y_of(0):.1f}H{_WIDTH}"/>' + _text(0, y_of(0) + 4, "0")
        for place in range(0, len(labels), step):
            yield _text(xs[place], _HEIGHT - 6, one_line(labels[place], 11), "middle")
        for number, each in enumerate(series):
            points = {n: y_of(value) for n, value in enumerate(each.values) if value is not None}
            path = "".join(f"{'L' if n - 1 in points else 'M'}{xs[n]:.1f} {y:.1f}" for n, y in points.items())
            yield f'<path class="line s{number}" d="{path}"/>'
            ends = min(points, key=points.__getitem__), max(points, key=points.__getitem__)
            for n, y in points.items():
                yield f'<circle class="s{number}" cx="{xs[n]:.1f}" cy="{y:.1f}" r="3"/>'
                if n in ends or (step == 1 and len(series) == 1):
                    yield _text(xs[n], y - 8, one_line(each.texts[n], 14), "middle")

    return _HEIGHT, list(shapes())
