"""A brief as every format shows it: numbered citations, calculations, notes and gaps in its own language."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count, groupby

from msgspec import Struct
from msgspec.structs import replace

from polyroute.brain import inline
from polyroute.brain.blocks import CELL_BREAK, DraftBlock, Queried, Statement
from polyroute.brain.findings import CitedPage, Computation, Findings, Gap
from polyroute.brain.inline import Stretch
from polyroute.brain.outputs.folders import Folders
from polyroute.brain.outputs.language import language_of, phrases
from polyroute.checking.claims import Claim, Worked
from polyroute.checking.reports.naming import name_of, place_of
from polyroute.checking.reports.showing import header_of
from polyroute.citations.blocks import Block
from polyroute.formats.text import one_line

_NUMBERED_PLACE = re.compile(r"(?:p\.|slide) \d+$|§[\w.]+")
_MOST_TITLES = 4


class SourceMark(Struct, frozen=True):
    """All that one statement takes from one source."""

    number: int
    claims: tuple[Claim, ...]
    queries: tuple[Queried, ...]
    said: str
    """The sentence or cell, whose figures are marked in the source's tables."""

    @property
    def places(self) -> str:
        return _listed(_places(self.claims))

    @property
    def label(self) -> str:
        """`1, p. 12` or `1, §8`. A row or heading is too long for a mark, and stands with the sources."""
        numbered = filter(None, map(_NUMBERED_PLACE.match, _places(self.claims)))
        pages = list(dict.fromkeys(found[0] for found in numbered))
        return f"{self.number}, {_listed(pages)}" if pages else str(self.number)


class OperandQuote(Struct, frozen=True):
    """A sentence or row that gives figures of a formula."""

    figures: tuple[str, ...]
    sentence: str
    locator: str
    source: int | None
    """None for what a builder's command printed."""
    head: str


class Calculation(Struct, frozen=True):
    """A formula that code worked out, a query that it ran, or a builder's commands."""

    number: int
    worked: Worked | None = None
    operands: tuple[OperandQuote, ...] = ()
    task: str = ""
    computation: Computation | None = None
    query: Queried | None = None

    @property
    def name(self) -> str:
        """Queries are numbered by themselves."""
        return f"ƒq{self.number}" if self.query else f"ƒ{self.number}"

    @property
    def given(self) -> str:
        """As `verify` reads it after a formula."""
        return f"; given: {'; '.join(self.worked.given)}" if self.worked and self.worked.given else ""


class Shown(Struct, frozen=True):
    """A sentence or a table's cell, ready to be written. Its marks go between its text and its `stop`."""

    is_analysis: bool
    """An assumption is too."""
    text: list[Stretch]
    stop: str
    citations: list[SourceMark]
    calculations: list[Calculation]
    label: str
    """What follows an analysis or an assumption, so that it is known where Hermes strips its italics."""


class SourceEntry(Struct, frozen=True):
    number: int
    page: CitedPage
    name: str
    details: str
    """The places that are cited in it, and its dates."""
    quotes: list[tuple[str, str]]
    """Each with its place. A table's header comes before its rows."""


class Layout:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.folders = findings, Folders(findings)
        self.language = language_of(" ".join(each.text for each in findings.statements), findings.objective)
        self.phrases = phrases()[self.language]
        self._claims = {claim.id: claim for claim in findings.claims}
        self._numbers = {url: n for n, page in enumerate(findings.sources, start=1) for url in page.addresses}
        self._calculations: dict[object, Calculation] = {}
        self._query_numbers, self._formula_numbers = count(1), count(1)
        self.blocks = list(self._blocks())
        """One for each of the findings' blocks."""
        self.calculations = list(self._calculations.values())
        self.notes: list[str] = [getattr(self.phrases, note) for note in findings.notes]
        self.has_analysis = any(each.kind == "analysis" for each in findings.statements)
        self.gaps = list(dict.fromkeys(map(self._gap, findings.gaps)))
        self.sources = self._entries()
        self.has_title = bool(self.blocks) and self.blocks[0].heading == 1
        self.question = one_line(self.folders.out_of(findings.objective), 400)
        self.title = one_line(self.question, 80)
        if self.has_title:
            self.title = inline.plain(findings.statements[0].text)

    def _blocks(self) -> Iterator[Block[Shown]]:
        """Items are numbered anew, since some may have been removed."""
        items: tuple[int | None, ...] = ()
        for draft in self.findings.blocks:
            items = items[: draft.level] if draft.kind in ("item", "paragraph") else ()
            parts = list(self._parts(draft))
            if draft.kind == "item":
                above = items[-1] if len(items) == draft.level else None
                items = (*items[: draft.level - 1], (above or 0) + 1 if draft.numbered else None)
                yield Block("paragraph", parts, items, opens_item=True)
            else:
                yield Block(draft.kind, parts, items, heading=draft.level if draft.kind == "heading" else 0)

    def _parts(self, block: DraftBlock) -> Iterator[Shown]:
        """A block's sentences, or a row's cells. A mark stays in the cell that it was written in."""
        if block.kind not in ("header", "row"):
            yield from (self._shown(each, {*each.cites, *each.formulas}) for each in block.statements)
            return
        row = block.statements[0]
        cells = row.text.split(CELL_BREAK)
        last = max((place for place, text in enumerate(cells) if text), default=0)
        is_marked_once = len({column for _, column in row.columns}) < 2
        for place, text in enumerate(cells):
            shown = self._shown(replace(row, text=text), row.marks_in(place))
            if is_marked_once:
                shown = replace(shown, citations=[replace(each, said=row.text) for each in shown.citations])
            yield shown if place == last else replace(shown, label="")

    def _shown(self, statement: Statement, marks: Container[str]) -> Shown:
        """With only those of its ids and formulas that are in `marks`."""
        text, stop = inline.stretches(self.folders.out_of_prose(statement.text)), ""
        citations, calculations = (
            self._citations_of(statement, marks),
            self._calculations_of(statement, marks),
        )
        label = {"analysis": "†", "assumption": f"[{self.phrases.assumption}]"}.get(statement.kind, "")
        has_marks = citations or calculations or statement.kind == "assumption"
        if has_marks and text and not text[-1].code and text[-1].text[-1] in ".!?:;。！？":
            last = text.pop()
            stop = last.text[-1]
            text.append(replace(last, text=last.text[:-1]))
        return Shown(bool(label), text, stop, citations, calculations, label)

    def _citations_of(self, statement: Statement, marks: Container[str]) -> list[SourceMark]:
        citations = []
        for number, claims in sorted(self._by_source(id for id in statement.cites if id in marks).items()):
            ids = {claim.id for claim in claims}
            queries = tuple(each for each in statement.queries if each.cite in ids)
            citations.append(SourceMark(number, tuple(claims), queries, statement.text))
        return citations

    def _by_source(self, ids: Iterable[str]) -> dict[int, list[Claim]]:
        """The claims among them, by the numbers of their sources. A builder has none."""
        found = defaultdict(list)
        for id in ids:
            if claim := self._claims.get(id):
                found[self._numbers[claim.url]].append(claim)
        return found

    def _calculations_of(self, statement: Statement, marks: Container[str]) -> list[Calculation]:
        """One that an earlier statement has too keeps its number."""
        found: dict[object, Calculation] = {}
        for query in statement.queries:
            if query.cite in marks:
                found[query.sql, self._claims[query.cite].url] = Calculation(0, query=query)
        for worked in statement.worked:
            if worked.formula in marks:
                operands = tuple(self._operands(worked, statement))
                found[worked.formula, worked.figure, operands] = Calculation(0, worked, operands)
        for id in statement.cites:
            if id in marks and id not in self._claims:
                found[id] = Calculation(0, task=id, computation=self.findings.computations.get(id))
        for key, each in found.items():
            if key not in self._calculations:
                number = next(self._query_numbers if each.query else self._formula_numbers)
                self._calculations[key] = replace(each, number=number)
        return [self._calculations[key] for key in found]

    def _operands(self, worked: Worked, statement: Statement) -> Iterator[OperandQuote]:
        by_sentence = defaultdict(list)
        for each in worked.operands:
            by_sentence[each.sentence, each.locator, statement.cites[each.support]].append(each.figure)
        for (sentence, locator, id), figures in by_sentence.items():
            source, head = None, ""
            if claim := self._claims.get(id):
                source, head = self._numbers[claim.url], header_of(sentence, claim.passage)
            yield OperandQuote(tuple(figures), sentence, locator, source, head)

    def _gap(self, gap: Gap) -> str:
        if not gap.subject:
            return self.phrases.unfinished
        subject = place_of(gap.subject) if gap.kind == "unread" else self.folders.out_of(gap.subject)
        return f"{getattr(self.phrases, gap.kind)}: {one_line(subject, 400)}"

    def _entries(self) -> list[SourceEntry]:
        cited = self._by_source(dict.fromkeys(id for each in self.findings.statements for id in each.cites))
        entries = []
        for number, page in enumerate(self.findings.sources, start=1):
            dates = ((self.phrases.published, page.published), (self.phrases.retrieved, page.retrieved))
            dated = (f"{word} {date}".strip() for word, date in dates if date)
            details = ", ".join(filter(None, [_listed(_places(cited[number])), *dated]))
            name = name_of(page.address, page.title)
            entries.append(SourceEntry(number, page, name, details, _quotes(cited[number])))
        return entries


def _quotes(claims: Sequence[Claim]) -> list[tuple[str, str]]:
    found = []
    for claim in claims:
        if claim.sentences:
            found.append((header_of(claim.sentences[0], claim.passage), ""))
        found.append((("; " if claim.sql else " ").join(claim.sentences), claim.locator))
    return [each for each in dict.fromkeys(found) if each[0]]


def _places(claims: Sequence[Claim]) -> list[str]:
    """Pages, rows and clauses in the order of their numbers; sheets and headings as they were first cited."""
    alike: dict[str, set[str]] = defaultdict(set)
    for place in filter(None, (place for claim in claims for place in claim.locator.split("; "))):
        if place.startswith("§"):  # a numbered clause needs no line
            alike["§"].add(place.partition(", line ")[0])
        else:
            alike[place.rstrip("0123456789")].add(place)

    def numbers(place: str) -> list[int]:
        return [int(each) for each in re.findall(r"\d{1,9}", place.split()[0] if place[0] == "§" else place)]

    return [place for own in alike.values() for place in sorted(sorted(own), key=numbers)]


def _listed(places: Sequence[str]) -> str:
    """`Sales, row 7; row 9`: a sheet is named once. Many pages are `pp. 8, 60–62`."""
    if len(places) > 2 and all(re.fullmatch(r"p\. \d+", place) for place in places):
        numbers = enumerate(int(place[3:]) for place in places)
        runs = ([page for _, page in run] for _, run in groupby(numbers, lambda each: each[1] - each[0]))
        return "pp. " + ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    if len(places) > _MOST_TITLES:
        places = [place.split()[0] if place.startswith("§") else place for place in places]
    sheets = [place.rpartition(", ")[0] for place in places]
    return "; ".join(
        place.rpartition(", ")[2] if sheet and sheet == before else place
        for place, sheet, before in zip(places, sheets, ["", *sheets], strict=False)
    )
