"""The brief as a Word file, with Word's own headings, lists, tables, footnotes and links.

Its files have been opened in LibreOffice, and not in Word.
"""

import io
import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor
from docx.table import Table
from docx.text.paragraph import Paragraph

from polyroute.brain.findings import Findings
from polyroute.brain.outputs.language import UNKNOWN
from polyroute.brain.outputs.layout import Layout, Shown, SourceEntry
from polyroute.brain.outputs.word_notes import Footnotes, element, set_directions
from polyroute.checking.reports.naming import is_web
from polyroute.formats.text import printable

_BLUE, _GREY = RGBColor(0x0B, 0x5C, 0xAD), RGBColor(0x5C, 0x63, 0x6B)
_DEEPEST_LIST = 3
"""Word's list styles go no deeper."""


def exported(findings: Findings) -> bytes:
    layout = Layout(findings)
    document = _blank(layout)
    if layout.title:
        document.add_heading(_text(layout.title), 0)
    for note in layout.notes:
        document.add_paragraph(note, "Note")
    notes = Footnotes(document)
    _body(document, layout, notes)
    for table in document.tables:
        _fit_columns(table)
    if layout.has_analysis:
        document.add_paragraph("† ", "Note").add_run(layout.phrases.analysis, "Emphasis")
    _appendix(document, layout)
    set_directions(document.element, notes.root)
    document.save(data := io.BytesIO())
    return data.getvalue()


def _blank(layout: Layout) -> Document:
    document = docx.Document()
    about, styles, page = document.core_properties, document.styles, document.sections[0]
    about.title, about.author, about.comments, about.last_modified_by = _text(layout.title)[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    _drop_template_traits(document)
    if layout.language != "en":  # the template's US Letter is of use almost only where English is written
        page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm(2.5)
    styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Calibri", Pt(8)
    styles["Title"].font.size = Pt(22)
    styles["Heading 1"].paragraph_format.space_before = Pt(16)
    note, cell = (styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH) for name in ("Note", "Table Text"))
    note.base_style = cell.base_style = styles["Normal"]
    note.font.size, note.font.color.rgb, cell.font.size = Pt(9), _GREY, Pt(10)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(2)
    link, mark = (styles.add_style(name, WD_STYLE_TYPE.CHARACTER) for name in ("Hyperlink", "Citation Mark"))
    link.font.color.rgb, link.font.underline = _BLUE, True
    mark.font.color.rgb, mark.font.size = _GREY, Pt(8.5)
    if layout.language != UNKNOWN:
        for language in styles.element.xpath("//w:lang"):
            language.set(qn("w:val"), layout.language)
    return document


def _drop_template_traits(document: Document) -> None:
    """python-docx's template opens in Word's compatibility mode, and has a stock preview."""
    settings, related = document.settings.element, document.part.package.rels
    settings.xpath("//w:compatSetting[@w:name='compatibilityMode']")[0].set(qn("w:val"), "15")
    for each in settings.xpath("w:zoom | w:savePreviewPicture"):
        settings.remove(each)
    for id in [id for id, each in related.items() if each.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del related[id]


def _body(document: Document, layout: Layout, notes: Footnotes) -> None:
    blocks = layout.blocks[1:] if layout.has_title else layout.blocks
    top = min((block.heading for block in blocks if block.heading), default=1)
    numberings: dict[int, int] = {}
    for block in blocks:
        suffix = f" {min(block.depth, _DEEPEST_LIST)}" if block.depth > 1 else ""
        if block.in_table:
            cells = _row(document, len(block.cells), block.kind == "header")
            for cell, part in zip(cells, block.cells, strict=False):
                _part(cell, part, layout, notes)
            continue
        if block.heading:
            paragraph = document.add_heading(level=block.heading - top + 1)
        elif not block.opens_item:
            paragraph = document.add_paragraph(style=f"List Continue{suffix}" if block.depth else None)
        elif number := block.items[-1]:
            paragraph = document.add_paragraph(style=f"List Number{suffix}")
            goes_on = numberings[block.depth] if number > 1 else None
            numberings[block.depth] = _number(document, paragraph, goes_on)
        else:
            paragraph = document.add_paragraph(style=f"List Bullet{suffix}")
        if not block.heading and paragraph._p.xpath("preceding-sibling::*[1][self::w:tbl]"):
            paragraph.paragraph_format.space_before = Pt(10)
        for place, part in enumerate(block.cells):
            paragraph.add_run(" " if place else "")
            _part(paragraph, part, layout, notes)


def _fit_columns(table: Table) -> None:
    """Word would give a column of ticks as much room as one of sentences."""
    texts = zip(*([cell.text for cell in row.cells] for row in table.rows), strict=False)
    needs = list(map(_need, texts))
    room = sum(column.width or 0 for column in table.columns)
    for column, need in zip(table.columns, needs, strict=True):
        column.width = width = Emu(round(room * need / sum(needs)))
        for cell in column.cells:
            cell.width = width


def _need(column: Sequence[str]) -> float:
    """In letters: a long cell may wrap, but a word should not."""
    longest_word = max(map(len, " ".join(column).split()), default=1)
    return max(math.sqrt(max(map(len, column))) * 2, min(longest_word, 14)) + 2


def _row(document: Document, width: int, is_header: bool) -> list[Paragraph]:
    if is_header:
        document.add_table(0, width, "Light List Accent 1")
    table: Any = document.tables[-1]
    row = table.add_row()
    row._tr.get_or_add_trPr().append(element("w:tblHeader" if is_header else "w:cantSplit"))
    for cell in row.cells:
        cell.paragraphs[0].style = document.styles["Table Text"]
    return [cell.paragraphs[0] for cell in row.cells]


def _part(paragraph: Paragraph, part: Shown, layout: Layout, notes: Footnotes) -> None:
    """Sources and formulas are footnotes. Queries and commands would fill the page, and stand at the end."""
    for stretch in part.text:
        run = paragraph.add_run(_text(stretch.text))
        run.bold, run.italic = stretch.bold or None, part.is_analysis or None
        run.font.name = "Consolas" if stretch.code else None
    labels = [f" [{each.name}]" for each in part.calculations if not each.worked]
    labels.append(f" {part.label}" if part.label.startswith("[") else part.label)
    paragraph.add_run("".join(labels), "Citation Mark")
    paragraph.add_run(part.stop)
    marks: dict[object, Callable[[Paragraph], object]] = {}
    for mark in part.citations:
        entry = layout.sources[mark.number - 1]
        marks[mark.number, mark.places] = partial(_source, entry=entry, details=mark.places)
    for each in part.calculations:
        if each.worked:
            formula = _text(f"= {each.worked.formula}{each.given}")
            marks[each.number] = partial(Paragraph.add_run, text=formula)
    for place, (key, write) in enumerate(marks.items()):
        if place:
            paragraph.add_run(",", "footnote reference")
        elif paragraph.text[-1:].isdigit():  # right after a figure, it would look like an exponent
            paragraph.add_run("\u00a0")
        notes.refer(paragraph, key, write)


def _source(paragraph: Paragraph, entry: SourceEntry, details: str) -> None:
    run = paragraph.add_run(_text(entry.name))
    if is_web(entry.page.address):
        run.style, link = "Hyperlink", element("w:hyperlink")
        target = paragraph.part.relate_to(_text(entry.page.address), RELATIONSHIP_TYPE.HYPERLINK, True)
        link.set(qn("r:id"), target)
        link.append(run._r)
        paragraph._p.append(link)
    paragraph.add_run(_text(f", {details}" if details else ""))


def _appendix(document: Document, layout: Layout) -> None:
    phrases = layout.phrases

    def heading(title: str, entries: Sequence[object]) -> None:
        if entries:
            document.add_heading(title, 1)

    heading(phrases.gaps, layout.gaps)
    for gap in layout.gaps:
        document.add_paragraph(_text(gap), "List Bullet")
    long_ones = [each for each in layout.calculations if not each.worked]
    heading(phrases.calculations, long_ones)
    for each in long_ones:
        said = f"sql: {each.query.sql}" if each.query else phrases.computed
        document.add_paragraph(_text(f"{each.name}. {said}"), "Note")
        if each.computation and each.computation.commands:
            commands = _text(layout.folders.out_of(each.computation.transcript))
            document.add_paragraph(style="Note").add_run(commands).font.name = "Consolas"
    heading(phrases.sources, layout.sources)
    numbering = None
    for entry in layout.sources:
        paragraph = document.add_paragraph(style="List Number")
        numbering = _number(document, paragraph, numbering)
        _source(paragraph, entry, entry.details)


def _number(document: Document, paragraph: Paragraph, numbering: int | None) -> int:
    """Put the paragraph into that numbered list or, with None, into a new one that starts at 1."""
    if numbering is None:
        assert paragraph.style
        known = document.part.numbering_part.element
        of_style = known.num_having_numId(paragraph.style.element.pPr.numPr.numId.val)
        new = known.add_num(of_style.abstractNumId.val)
        new.add_lvlOverride(0).add_startOverride(1)
        numbering = int(new.numId)
    properties: Any = paragraph._p.get_or_add_pPr()
    properties.get_or_add_numPr().get_or_add_ilvl().val = 0
    properties.numPr.get_or_add_numId().val = numbering
    return numbering


def _text(text: str) -> str:
    """XML can hold neither control characters nor these two."""
    return re.sub("[\ufffe\uffff]", "", printable(text))
