"""`read`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from polyroute import api
from polyroute.cli import output
from polyroute.sources.fetching.logins import taken_out

_ROW = re.compile(r"(.*\brow )(\d+)")


@click.command()
@click.argument("source", metavar="PATH_OR_URL")
@click.option("--query", help="Show only the best passages for this.")
@output.json_option
def read(source: str, query: str | None, as_json: bool) -> int:
    """Show a page's or file's text as the checker sees it."""
    page = api.read(source, query=query)
    if page["status"] != "ok":
        output.show(page, as_json, lambda _: None)
        output.explain(f"{taken_out(source, {})} was not read: {page['reason']}", None)
        return 1
    output.show(page, as_json, lambda _: output.say("\n".join(_with_places(page["text"], page["places"]))))
    output.warn([page["reason"]] if page["reason"] else [])
    return 0


def _with_places(text: str, places: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """The text's lines, with `[p. 12]` above each whose place the reader could not tell otherwise."""
    start, upcoming, place, last = 0, 0, "", "row 0"
    for line in text.split("\n"):
        end, names = start + len(line), [place]
        while upcoming < len(places) and places[upcoming]["offset"] <= end:
            offset, place = places[upcoming]["offset"], places[upcoming]["name"]
            names, upcoming = [place] if offset <= start else [names[0], place], upcoming + 1
        label = " to ".join(filter(None, names))
        if label and label != last and not _is_evident(label, last, line):
            yield f"[{label}]"
        yield line
        start, last = end + 1, label


def _is_evident(place: str, last: str, line: str) -> bool:
    row = _ROW.fullmatch(last)
    is_next_row = row is not None and place == f"{row[1]}{int(row[2]) + 1}"
    return is_next_row or place.rstrip("…") in line or bool(re.fullmatch(r"line \d+|top level", place))
