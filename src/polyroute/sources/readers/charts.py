"""A chart or diagram in an Office file, as the values and words that it shows."""

from collections.abc import Iterator

from polyroute.sources.readers.blocks import Paragraph, Piece, own, row_of, squeezed
from polyroute.sources.readers.cell_formats import shown
from polyroute.sources.readers.grids import table_of
from polyroute.sources.readers.package import YES, Element, Package, Relation, is_on, tag, target


def drawn(
    package: Package, relations: dict[str, Relation], element: Element, place: str = ""
) -> Iterator[Piece]:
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
    if root.find(".//{*}series") is not None:
        package.warn("the values of a waterfall, funnel or other newer kind of chart were not read")
    yield from _tables(root, place)


def _tables(root: Element, place: str) -> Iterator[Piece]:
    """One for the series that have the same labels."""
    from_1904 = is_on(root.find("{*}date1904"))
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for plot in root.iterfind(".//{*}plotArea/*"):
        for series in plot.iterfind(".//{*}ser"):
            labels = _points(_data(series, "cat", "xVal"), from_1904=from_1904)
            tables.setdefault(tuple(labels.items()), []).extend(_columns(series, plot))
    for pairs, columns in tables.items():
        labels = dict(pairs)
        points = sorted({point for _, values in columns for point in values})
        rows = [
            [labels.get(point, ""), *(values.get(point, "") for _, values in columns)] for point in points
        ]
        head = ["", *(name for name, _ in columns)]
        if rows:
            heads = [head] if any(head) else []
            yield table_of(map(row_of, heads + rows), len(heads), (place,) if place else ())


def _words(element: Element | None) -> str:
    if element is None:
        return ""
    lines = element.findall(".//{*}p") or [element]
    return squeezed(own(" ".join("".join(n.text or "" for n in line.iter("{*}t", "{*}v")) for line in lines)))


def _data(series: Element, *names: str) -> Element:
    return next(series.iterchildren(*("{*}" + name for name in names)), series.makeelement("none"))


def _columns(series: Element, plot: Element) -> Iterator[tuple[str, dict[int, str]]]:
    """A series' values, and their shares if a pie shows those. Its own labels come before its plot's."""
    name, data = _words(series.find("{*}tx")), _data(series, "val", "yVal")
    label = next((each for part in (series, plot) for each in part.iterfind("{*}dLbls/{*}numFmt")), None)
    code = "" if label is None or label.get("sourceLinked") in YES else label.get("formatCode", "")
    flags = series.findall("{*}dLbls//{*}showPercent") or plot.findall("{*}dLbls/{*}showPercent")
    has_shares = tag(plot).startswith(("pie", "ofPie", "doughnut")) and any(map(is_on, flags))
    yield name, _points(data, "" if has_shares and "%" in code else code)
    sizes = {at: abs(_number(text) or 0) for at, text in _stated(data).items()}
    if has_shares and (total := sum(sizes.values())):
        code = code if "%" in code else "0%"
        yield f"{name} share".strip(), {at: shown(size / total, code) for at, size in sizes.items()}


def _stated(data: Element) -> dict[int, str]:
    return {int(point.get("idx", "0")): _words(point) for point in data.iterfind(".//{*}pt")}


def _points(data: Element, code: str = "", from_1904: bool = False) -> dict[int, str]:
    inner, *outer = map(_stated, data.findall(".//{*}lvl") or [data])
    if next(data.iter("{*}numCache", "{*}numLit"), None) is not None:
        code = code or data.findtext(".//{*}formatCode") or "General"
        numbers = {at: number for at, text in inner.items() if (number := _number(text)) is not None}
        inner |= {at: shown(number, code, from_1904) for at, number in numbers.items()}
    for level in outer:
        group = ""
        for at in sorted(inner):  # an outer label, such as a year over its quarters, is stated once
            group = level.get(at) or group
            inner[at] = f"{group} {inner[at]}".strip()
    return inner


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
