"""Small builders of PDF, Word, Excel, PowerPoint and EPUB files. Each gives the file's bytes.

In the text of `pdf` and `word`, `[words](url)` is a link and `^{12}` is raised. In `word`, `^[words]` is a
footnote, and a paragraph may start with `# `, `- ` or `1. `. A list of rows is a table.
"""

import io
import re
import zipfile
from xml.sax.saxutils import escape, quoteattr

import openpyxl

_INLINE = re.compile(r"(\^\[[^\]]*\]|\^\{[^}]*\}|\[[^\[\]]*\]\([^)]*\))")
_OFFICE = "http://schemas.openxmlformats.org"
_RELATED = f"{_OFFICE}/officeDocument/2006/relationships"
_NAMESPACES = (
    f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:r="{_RELATED}" '
    f'xmlns:a="{_OFFICE}/drawingml/2006/main" xmlns:p="{_OFFICE}/presentationml/2006/main" '
    f'xmlns:c="{_OFFICE}/drawingml/2006/chart" xmlns:m="{_OFFICE}/officeDocument/2006/math"'
)


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def edited(data, changes):
    """An Office file with parts changed. Each is given whole, or as a pair of its old and new text."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for name, change in changes.items():
        assert isinstance(change, str) or change[0] in parts[name]
        parts[name] = change if isinstance(change, str) else parts[name].replace(*change)
    return zipped(parts)


def pdf(*pages, head="", foot=""):
    """A page is a list of lines, in Latin-1: a text, "" for a gap, a row's cells, or (font size, text).

    `head` and `foot` stand on each page, with `{page}` for its number. The font is Courier.
    """
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
    ]
    kids = []
    for number, lines in enumerate(pages, start=1):
        placed = [(760, head.format(page=number)), *((690 - 13 * n, line) for n, line in enumerate(lines))]
        drawn, links = [], []
        for y, line in [*placed, (30, foot.format(page=number))]:
            size, line = line if isinstance(line, tuple) else (10, line)
            for column, text in enumerate(line if isinstance(line, list) else [line]):
                _draw(str(text), 40 + 120 * column, y, size, drawn, links)
        stream = "\n".join(drawn)
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects)} 0 R"
            f"/Resources<</Font<</F1 3 0 R>>>>/Annots[{''.join(links)}]>>"
        )
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}>>"
    body, table = io.StringIO(), [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"]
    body.write("%PDF-1.4\n")
    for number, content in enumerate(objects, start=1):
        table.append(f"{body.tell():010} 00000 n \n")
        body.write(f"{number} 0 obj\n{content}\nendobj\n")
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{body.tell()}\n%%EOF\n"
    return (body.getvalue() + "".join(table) + trailer).encode("cp1252")


def _draw(text, x, y, size, drawn, links):
    for piece in filter(None, _INLINE.split(text)):
        scale, rise, url = 1, 0, ""
        if piece.startswith("^{"):
            piece, scale, rise = piece[2:-1], 0.6, 0.35 * size
        elif _INLINE.fullmatch(piece):
            piece, _, url = piece[1:-1].partition("](")
        right = x + 0.6 * size * scale * len(piece)
        if url:
            links.append(f"<</Subtype/Link/Rect[{x} {y - 2} {right} {y + size}]/A<</S/URI/URI({url})>>>>")
        literal = re.sub(r"[\\()]", r"\\\g<0>", piece)
        drawn.append(f"BT /F1 {size * scale:g} Tf {x:g} {y + rise:g} Td ({literal}) Tj ET")
        x = right


def _xml(root, content):
    return f'<?xml version="1.0" encoding="UTF-8"?><{root} {_NAMESPACES}>{content}</{root}>'


def _relations(targets):
    """`targets` are pairs of a kind and a part or URL; their ids are r0, r1 and so on."""
    listed = "".join(
        f'<Relationship Id="r{n}" Type="{_RELATED}/{kind}" Target={quoteattr(target)}'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for n, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{listed}</Relationships>'


def _office(main, kind, parts):
    types = (
        f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/{main}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/>'
        "</Types>"
    )
    return zipped(
        {"[Content_Types].xml": types, "_rels/.rels": _relations([("officeDocument", main)]), **parts}
    )


def word(*blocks, styles=""):
    """A block or cell that starts with `<w:` is taken as Word's own XML, as `styles` is."""
    related, notes = [("footnotes", "footnotes.xml"), ("numbering", "numbering.xml")], []
    related.append(("styles", "styles.xml"))

    def run(piece):
        if piece.startswith("^["):
            notes.append(f'<w:footnote w:id="{len(notes) + 1}">{paragraph(piece[2:-1])}</w:footnote>')
            return f'<w:r><w:footnoteReference w:id="{len(notes)}"/></w:r>'
        if piece.startswith("^{"):
            return f'<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{piece[2:-1]}</w:t></w:r>'
        if _INLINE.fullmatch(piece):
            words, _, url = piece[1:-1].partition("](")
            related.append(("hyperlink", url))
            return f'<w:hyperlink r:id="r{len(related) - 1}">{run(words)}</w:hyperlink>'
        return f'<w:r><w:t xml:space="preserve">{escape(piece)}</w:t></w:r>'

    def paragraph(text):
        style = ""
        if lead := re.match(r"(#+|-|\d+\.) ", text):
            listed = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{1 + (text[0] == "-")}"/></w:numPr>'
            style = f'<w:pStyle w:val="Heading{len(lead[1])}"/>' if text[0] == "#" else listed
            text = text[lead.end() :]
        return f"<w:p><w:pPr>{style}</w:pPr>{''.join(map(run, filter(None, _INLINE.split(text))))}</w:p>"

    def block(content):
        if isinstance(content, str):
            return content if content.startswith("<w:") else paragraph(content)
        rows = (
            "".join(f"<w:tc>{block(cell if isinstance(cell, list) else str(cell))}</w:tc>" for cell in row)
            for row in content
        )
        return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"

    body = "".join(map(block, blocks))
    lists = "".join(
        f'<w:abstractNum w:abstractNumId="{n}"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{form}"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
        for n, form in ((1, "decimal"), (2, "bullet"))
    ) + "".join(f'<w:num w:numId="{n}"><w:abstractNumId w:val="{n}"/></w:num>' for n in (1, 2))
    parts = {
        "word/document.xml": _xml("w:document", f"<w:body>{body}</w:body>"),
        "word/footnotes.xml": _xml("w:footnotes", "".join(notes)),
        "word/styles.xml": _xml("w:styles", styles),
        "word/numbering.xml": _xml("w:numbering", lists),
        "word/_rels/document.xml.rels": _relations(related),
    }
    return _office("word/document.xml", "wordprocessingml.document", parts)


def workbook(sheets, merged=(), hidden=()):
    """`sheets` has each sheet's rows by its name. A cell is a value, or (value, number format).

    `merged` are ranges of the first sheet, such as "A1:C1"; `hidden` are sheets' names.
    """
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for number, row in enumerate(rows, start=1):
            for column, content in enumerate(row, start=1):
                value, code = content if isinstance(content, tuple) else (content, None)
                cell = sheet.cell(number, column, value)
                cell.number_format = code or cell.number_format
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()


def slides(*contents):
    """A slide is a dict with any of `title`, `text` (lines), `table` (rows), `notes` and `chart`.

    A chart is rows too: the first names the series, and each other starts with its category.
    """
    parts = {}
    for n, slide in enumerate(contents, start=1):
        shapes = _shape(slide.get("text", []), "body") + _shape([slide.get("title", "")], "title")
        if "table" in slide:
            rows = (
                "".join(f"<a:tc><a:txBody>{_lines([c])}</a:txBody></a:tc>" for c in row)
                for row in slide["table"]
            )
            shapes += (
                f'<a:tbl><a:tblPr firstRow="1"/>{"".join(f"<a:tr>{row}</a:tr>" for row in rows)}</a:tbl>'
            )
        if "chart" in slide:
            shapes += '<p:graphicFrame><c:chart r:id="r1"/></p:graphicFrame>'
            parts[f"ppt/charts/chart{n}.xml"] = _chart(slide["chart"])
        parts[f"ppt/slides/slide{n}.xml"] = _xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")
        parts[f"ppt/notesSlides/notes{n}.xml"] = _xml("p:notes", _shape([slide.get("notes", "")], "body"))
        related = [("notesSlide", f"../notesSlides/notes{n}.xml"), ("chart", f"../charts/chart{n}.xml")]
        parts[f"ppt/slides/_rels/slide{n}.xml.rels"] = _relations(related)
    order = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(contents)))
    parts["ppt/presentation.xml"] = _xml("p:presentation", f"<p:sldIdLst>{order}</p:sldIdLst>")
    related = [("slide", f"slides/slide{n + 1}.xml") for n in range(len(contents))]
    parts["ppt/_rels/presentation.xml.rels"] = _relations(related)
    return _office("ppt/presentation.xml", "presentationml.presentation", parts)


def _lines(lines):
    return "".join(f"<a:p><a:r><a:t>{escape(str(line))}</a:t></a:r></a:p>" for line in lines)


def _shape(lines, role):
    holder = f'<p:nvSpPr><p:nvPr><p:ph type="{role}"/></p:nvPr></p:nvSpPr>'
    return f"<p:sp>{holder}<p:txBody>{_lines(lines)}</p:txBody></p:sp>"


def _chart(rows):
    def points(values):
        return "".join(f'<c:pt idx="{n}"><c:v>{escape(str(v))}</c:v></c:pt>' for n, v in enumerate(values))

    labels, *columns = zip(*rows, strict=True)
    series = "".join(
        f"<c:ser><c:tx><c:v>{escape(column[0])}</c:v></c:tx>"
        f"<c:cat><c:strLit>{points(labels[1:])}</c:strLit></c:cat>"
        f"<c:val><c:numLit>{points(column[1:])}</c:numLit></c:val></c:ser>"
        for column in columns
    )
    return _xml(
        "c:chartSpace", f"<c:chart><c:plotArea><c:barChart>{series}</c:barChart></c:plotArea></c:chart>"
    )


def epub(*chapters, title="A book"):
    """Each chapter is the HTML of its body. They are named 1.xhtml, 2.xhtml and so on."""
    numbers = range(1, len(chapters) + 1)
    items = "".join(f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="book/book.opf"/></rootfiles></container>',
        "book/book.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata>'
        f'<title xmlns="http://purl.org/dc/elements/1.1/">{escape(title)}</title></metadata>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    for n, body in zip(numbers, chapters, strict=True):
        parts[f"book/{n}.xhtml"] = (
            f'<?xml version="1.0"?><html><head><title/></head><body>{body}</body></html>'
        )
    return zipped(parts)
