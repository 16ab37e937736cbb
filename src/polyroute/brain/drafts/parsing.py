"""The writer's Markdown, taken apart into blocks and statements."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from msgspec.structs import replace

from polyroute.brain.blocks import CELL_BREAK, DraftBlock, Statement, StatementKind
from polyroute.brain.citations import DraftMarker
from polyroute.citations.blocks import walk
from polyroute.citations.marks import MARK, OPEN, cited_sentences, is_sources_title
from polyroute.figures import words

MAX_NESTING = 20
"""Lists and quotations within each other."""
_BOLD_LINE = re.compile(r"\*\*[^*]*[^*.!?。！？]\*\*[:：]?")
_RUN_IN_LABEL = re.compile(r"\*\*[^*]+\*\*[.:]?")
_CHART = re.compile(r"(?i)`?\[chart: ?(\w*)[^\]]{0,80}\]`? ?")
_ASIDE = re.compile(r" \([^()]*\)")
_LABEL_WORDS = 4
_BY_A_LINE = 0
"""The level of a heading that is only a line in bold, until it is put below the last real one."""


class TooDeep(Exception):
    pass


class _Raw(NamedTuple):
    """A block that is not yet cut into statements."""

    block: DraftBlock
    text: str


def parse(markdown: str, ids: Collection[str], *, strict: bool = False) -> tuple[DraftBlock, ...]:
    """`ids` are those of `DraftMarker`. With `strict`, a list item's citation covers what leads up to it."""
    marker = DraftMarker(ids)
    lines = [re.sub(r"^(\s*)•", r"\1-", marker.marked(line)) for line in markdown.splitlines()]
    raws = _with_charts(_without_sources(_read(lines)))
    if len(raws) > 1 and _is_preamble(*raws[:2]):
        del raws[0]
    return tuple(_with_statements(raws, marker, strict))


def _with_statements(raws: Sequence[_Raw], marker: DraftMarker, strict: bool) -> Iterator[DraftBlock]:
    header, level = "", 1
    for before, (block, marked), following in zip([None, *raws], raws, [*raws[1:], None], strict=False):
        text = MARK.sub("", marked)
        if block.kind == "header":
            header = text
        elif block.kind == "heading" and block.level == _BY_A_LINE:
            block = replace(block, level=min(level + 1, 6))
        elif block.kind == "heading":
            level = block.level
        nests = block.kind == "item" and following and block.holds(following.block)
        if block.kind in ("heading", "header") or (nests and text == marked and _is_short(text, 3)):
            statements = [Statement(text, "title")]
        elif block.kind == "row":
            statements = [_row(marked, header, marker)]
        else:
            in_series = any(each and _RUN_IN_LABEL.match(each.text) for each in (before, following))
            statements = list(_sentences(marked, marker, strict and block.kind == "item", in_series))
        if statements and (text.strip() or block.kind == "header"):
            yield replace(block, statements=tuple(statements))


def _read(lines: Sequence[str], depth: int = 0) -> Iterator[_Raw]:
    # Past its own limit the parser drops text in silence, so that lies beyond ours. A list takes two levels.
    parser = MarkdownIt("zero", {"maxNesting": 2 * MAX_NESTING + 8})
    parser.enable(["heading", "lheading", "list", "blockquote", "fence", "hr", "table"])
    tokens = parser.parse("\n".join(lines))
    steps = (token.nesting for token in tokens if token.tag in ("ul", "ol", "blockquote"))
    if max(accumulate(steps, initial=depth)) > MAX_NESTING:
        raise TooDeep(f"its lists or quotations are nested past the limit of {MAX_NESTING}")
    columns = 0
    for block, token in walk(tokens, lines):
        text = "".join(block.cells)
        if block.kind == "code":  # models often wrap their whole answer in a fence
            yield from _read(text.split("\n"), depth + block.depth + block.quoted + 1)
        elif block.kind == "header" or block.kind == "row":
            columns = len(block.cells) if block.kind == "header" else columns
            cells = [*block.cells[: columns - 1], " ".join(block.cells[columns - 1 :])]
            yield _Raw(DraftBlock(block.kind, ()), CELL_BREAK.join(each.replace("|", "∣") for each in cells))
        elif block.heading and not (token.markup == "-" and OPEN in text):  # that is text above a rule
            yield _Raw(DraftBlock("heading", (), block.heading), _unwrapped(text))
        elif block.opens_item and text:
            yield _Raw(DraftBlock("item", (), block.depth, block.items[-1] is not None), _unwrapped(text))
        else:
            yield from _paragraph(text, block.depth)


def _paragraph(text: str, level: int) -> Iterator[_Raw]:
    """A first line that is all bold is a heading, and no start of the next line's sentence."""
    first, _, rest = text.partition("\n")
    if not level and OPEN not in first and (_BOLD_LINE.fullmatch(first.strip()) or is_sources_title(first)):
        yield _Raw(DraftBlock("heading", (), _BY_A_LINE), first.strip("*:： "))
        text = rest
    if text.strip():
        yield _Raw(DraftBlock("paragraph", (), level), _unwrapped(text))


def _unwrapped(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())


def _without_sources(raws: Iterator[_Raw]) -> Iterator[_Raw]:
    """The model's own list of sources is dropped; code writes the real one."""
    title: DraftBlock | None = None
    listed = False
    for raw in raws:
        if raw.block.kind == "heading":
            title = raw.block if is_sources_title(raw.text) else None
            listed = False
        elif title and title.level == _BY_A_LINE and listed and raw.block.kind not in ("item", "row"):
            title = None
        else:
            listed = True
        if not title:
            yield raw


def _with_charts(raws: Iterator[_Raw]) -> list[_Raw]:
    """A chart's mark goes to the header of the table above it. Right under that, it reads as a row."""
    kept: list[_Raw] = []
    for raw in raws:
        if found := _CHART.search(raw.text):
            headers = [place for place, each in enumerate(kept) if each.block.kind == "header"]
            if headers and found[1].lower() in ("bar", "line"):
                header = kept[headers[-1]]
                kept[headers[-1]] = _Raw(replace(header.block, chart=found[1].lower()), header.text)
            raw = _Raw(raw.block, _CHART.sub("", raw.text))
        if not found or raw.text.strip(" |"):
            kept.append(raw)
    return kept


def _is_preamble(first: _Raw, second: _Raw) -> bool:
    """As in "Here is the revised brief:" above the title."""
    titled = second.block.kind == "heading" and second.block.level == 1
    return titled and first.block.kind == "paragraph" and OPEN not in first.text


def _sentences(marked: str, marker: DraftMarker, covers: bool, in_series: bool) -> Iterator[Statement]:
    carried = ""
    for text, numbers in cited_sentences(marked):
        if not numbers and (covers or (not carried and _is_label(text, in_series))):
            carried += f"{text} "
        else:
            yield _statement(carried + text, numbers, marker)
            carried = ""
    if carried:
        yield Statement(carried.strip(), "analysis")


def _is_label(text: str, in_series: bool) -> bool:
    """Among others like it, "**More debt.**" names what follows. A lone "**Buy it.**" is a judgement."""
    most_words = _LABEL_WORDS if in_series or text.rstrip("*").endswith(":") else 1
    return bool(_RUN_IN_LABEL.fullmatch(text)) and _is_short(_ASIDE.sub("", text), most_words)


def _row(marked: str, header: str, marker: DraftMarker) -> Statement:
    cells = marked.split(CELL_BREAK)
    numbers = [(int(number), place) for place, cell in enumerate(cells) for number in MARK.findall(cell)]
    backings = [(marker.backings[number], place) for number, place in numbers]
    columns = tuple((name, place) for each, place in backings for name in (*each.ids, each.formula) if name)
    text = CELL_BREAK.join(MARK.sub("", cell).strip() for cell in cells)
    statement = _statement(text, [number for number, _ in numbers], marker)
    return replace(statement, header=header, columns=columns)


def _statement(text: str, numbers: Sequence[int], marker: DraftMarker) -> Statement:
    backings = [marker.backings[number] for number in numbers]
    cites = tuple(dict.fromkeys(id for each in backings for id in each.ids))
    formulas = tuple(dict.fromkeys(each.formula for each in backings if each.formula is not None))
    kind: StatementKind = "fact" if backings else "analysis"
    if any(each.is_assumption for each in backings):
        kind = "assumption"
    elif formulas or any("." not in id for id in cites):  # a builder's id has no point
        kind = "derived"
    return Statement(text.replace("**", "") if text.count("**") % 2 else text, kind, cites, formulas)


def _is_short(text: str, most_words: int) -> bool:
    """In a script without spaces, eight characters."""
    return len(text.split()) <= most_words and len(words.tokens(text)) <= 8
