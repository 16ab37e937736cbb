"""A page as the checker sees it, made from HTML, a PDF or plain text."""

import csv
import io
import logging
import re
from typing import Any

from w3lib.encoding import html_to_unicode, http_content_type_encoding

from polyroute.evidence.page import Unreadable
from polyroute.evidence.words import UNSPACED

_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,dd,details,div,dl,dt,figcaption,figure,footer,form,"
    "h1,h2,h3,h4,h5,h6,header,hr,legend,li,main,nav,ol,option,p,pre,section,summary,table,title,ul"
)
# Unicode's non-characters, put into the tree to keep its structure in its text.
_BREAK, _CELL, _ROW, _ROW_END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_DATA_ROW = re.compile(f"{_ROW}([^{_ROW}{_ROW_END}]{{0,900}}){_ROW_END}")
_DATE_TAGS = (
    'meta[property="article:published_time"],meta[itemprop="datePublished"],meta[name="date" i],'
    'meta[name="pubdate"],meta[name="citation_publication_date"],meta[name="dc.date" i],'
    'meta[name="dcterms.issued" i],time[itemprop="datePublished"],time[pubdate]'
)
_SAVE_AS = "save a copy as one of those"
_DATE = r"(\d{4})[-/](\d\d)[-/](\d\d)"
_OWN_LINE = re.compile(r"\s*(#|[-*•+] |\d+[.)] |>)|.* \| ")
_UNSPACED_END = re.compile(f"[{UNSPACED}、，]$")


def content_of(data: bytes, content_type: str) -> dict[str, Any]:
    """A page's `text`, and its `title` and `published` date where it gives them."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "application/pdf" or data.startswith(b"%PDF-"):
        fields = _pdf(data)
    elif "html" in media_type or (not media_type and re.match(rb"\s*<(!doctype|html)", data[:200], re.I)):
        fields = _html(html_to_unicode(content_type, data)[1])
    else:
        text = _decoded(data, http_content_type_encoding(content_type))
        fields = {"text": _csv(text) if media_type == "text/csv" else unwrapped(text)}
    if not fields["text"].strip():
        raise Unreadable("it has no text; it may be a scan, or need JavaScript")
    return fields


def _decoded(data: bytes, charset: str | None) -> str:
    try:
        text = data.decode(charset or "utf-8").removeprefix("\ufeff")
    except (UnicodeDecodeError, LookupError):
        raise Unreadable(f"it is not HTML, PDF or {charset or 'UTF-8'} text; {_SAVE_AS}") from None
    if "\0" in text:
        raise Unreadable(f"it is not HTML, PDF or UTF-8 text; {_SAVE_AS}")
    return text


def _html(html: str) -> dict[str, Any]:
    """The whole page's text: main-text extractors lose about one real quote in twenty."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    stated = [
        node.attributes.get("content") or node.attributes.get("datetime") for node in tree.css(_DATE_TAGS)
    ]
    for script in tree.css('script[type="application/ld+json"]'):
        stated += re.findall(r'"datePublished"\s*:\s*"([^"]+)', script.text())
    dates = ["-".join(date.groups()) for text in stated if (date := re.match(_DATE, text or ""))]
    title = tree.css_first("title")
    fields = {
        "title": " ".join(title.text().split()) if title else "",
        "published": dates[0] if dates else None,
    }
    tree.strip_tags(["script", "style", "template", "svg", "iframe", "rt"])
    for selector, before, after in (
        (_BLOCKS, _BREAK, _BREAK),
        ("tr", _ROW, _ROW_END),
        ("td,th", "", _CELL),
        ("sup", " ", " "),
    ):
        for node in tree.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    text = " ".join((tree.root.text() if tree.root else "").split())
    text = _DATA_ROW.sub(lambda row: _BREAK + _row(row[1]) + _BREAK, text)
    lines = (line.strip() for line in re.split(f"[{_BREAK}-{_ROW_END}]", text))
    return {**fields, "text": "\n".join(filter(None, lines))}


def _row(marked: str) -> str:
    cells = [" ".join(cell.replace(_BREAK, " ").split()) for cell in marked.split(_CELL)]
    # Financial tables give a currency or percent sign a cell of its own.
    row = " | ".join(filter(None, cells))
    return re.sub(r"(?<=\d) \| (?=[%)]+(?: \||$))|(?<=\| [$€£]) \| (?=[\d(])", "", row)


def _csv(text: str) -> str:
    """As table rows: read as prose, `Leeds,120,450` would give the number 120,450."""
    head = re.sub(r'"[^"]*"', "", text[:5000]).splitlines()
    delimiter = max(";\t,", key=lambda mark: sum(mark in line for line in head))
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise Unreadable(f"the CSV cannot be read ({error})") from None
    lines = (" | ".join(" ".join(cell.split()) for cell in row).rstrip(" |") for row in rows)
    return "\n".join(filter(None, lines))


def _pdf(data: bytes) -> dict[str, Any]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        text = "\n".join(page.extract_text() for page in reader.pages)
        title = str(reader.metadata.title or "") if reader.metadata else ""
    except Exception as error:  # pypdf raises all kinds on damaged files
        raise Unreadable(f"the PDF cannot be read ({error})") from None
    return {"text": unwrapped(text.encode("utf-8", "replace").decode()), "title": title}


def unwrapped(text: str) -> str:
    """Join hard-wrapped lines, so that a quote widens to its whole sentence and keeps its "not"."""
    pieces: list[str] = []
    last = ""
    for line in (" ".join(raw.replace("\t", " | ").split()) for raw in text.splitlines()):
        if line and last and _runs_on(last, line):
            pieces.append(line if _UNSPACED_END.search(last) or last.endswith("-") else f" {line}")
        elif line:
            pieces.append(f"\n{line}")
        last = line
    return "".join(pieces).lstrip("\n")


def _runs_on(last: str, line: str) -> bool:
    if _OWN_LINE.match(line) or last.startswith("#") or " | " in last or last[-1] in ".!?:。！？":
        return False
    long = len(last) >= (20 if _UNSPACED_END.search(last) else 50)
    return line[0].islower() or (long and (last[-1].isalpha() or last[-1] in ",、，"))
