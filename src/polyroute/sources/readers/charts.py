"""A chart or diagram in an Office file, as the values and words that it shows."""

from collections.abc import Iterator

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

from polyroute.sources.readers.blocks import Block, Paragraph, TableBlock, own, squeezed
from polyroute.sources.readers.cell_formats import shown
from polyroute.sources.readers.package import Element, Package, Relation, tag, target


def drawn(
    package: Package, relations: dict[str, Relation], element: Element, place: str = ""
) -> Iterator[Block]:
    """The content of the part that a `chart` element, or a diagram's `relIds`, refers to."""
    part = target(relations, element, "id" if tag(element) == "chart" else "dm")
    if not package.has(part):
        return
    root = package.xml(part)
    if tag(element) != "chart":
        yield from (Paragraph(_words(each), place) for each in root.iterfind(".//{*}t/{*}p"))
        return
    if titles := [words for title in root.iterfind(".//{*}title") if (words := _words(title))]:
        yield Paragraph("; ".join(titles), place)
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in root.iterfind(".//{*}ser"):
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        tables.setdefault(tuple(labels.items()), []).append((_words(series.find("{*}tx")), values))
    for pairs, columns in tables.items():
        labels = dict(pairs)
        points = sorted({point for _, values in columns for point in values})
        rows = [
            [labels.get(point, ""), *(values.get(point, "") for _, values in columns)] for point in points
        ]
        head = ["", *(name for name, _ in columns)]
        if rows:
            yield TableBlock([head, *rows] if any(head) else rows, int(any(head)), (place,) if place else ())


def _words(element: Element | None) -> str:
    if element is None:
        return ""
    lines = element.findall(".//{*}p") or [element]
    return squeezed(own(" ".join("".join(n.text or "" for n in line.iter("{*}t", "{*}v")) for line in lines)))


def _points(series: Element, name: str) -> dict[int, str]:
    data = series.find("{*}" + name)
    if data is None:
        return {}
    code = data.findtext(".//{*}formatCode") or "General"
    label = series.find("{*}dLbls/{*}numFmt")
    if name == "val" and label is not None and label.get("sourceLinked") != "1":
        code = label.get("formatCode") or code
    is_number = data.find(".//{*}numCache") is not None or data.find("{*}numLit") is not None
    points: dict[int, str] = {}
    for level in data.findall(".//{*}lvl") or [data]:
        stated = {
            int(point.get("idx", "0")): point.findtext("{*}v") or "" for point in level.iterfind(".//{*}pt")
        }
        if not points:
            points = {at: _value(text, code) if is_number else text for at, text in stated.items()}
            continue
        group = ""
        for at in sorted(points):  # an outer label, such as a year over its quarters, is stated once
            group = stated.get(at) or group
            points[at] = f"{group} {points[at]}"
    return {at: squeezed(own(text)) for at, text in points.items()}


def _value(text: str, code: str) -> str:
    try:
        return shown(from_excel(float(text)) if is_date_format(code) else float(text), code)
    except (ValueError, OverflowError):
        return text
