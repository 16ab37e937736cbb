"""What cannot vouch for a document: polyroute's own exports and reports, and the document's copies."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from polyroute.evidence import words
from polyroute.formats.files import DOCUMENT_LIMIT
from polyroute.runs import outputs

_SIGNATURE = b'<meta name="generator" content="polyroute">'
_NOT_THE_BRIEF = "[popover], #sources .paper, #record"
"""The passages behind the marks, their printed copies, and the record of the run."""
_HEAD = 1000
_LIST_OF_SOURCES = re.compile(rb"(?m)^## Sources\r?\n\r?\n1\. .*, retrieved \d{4}-\d\d-\d\d\r?$")
_WORD_STYLE = b'w:styleId="CitationMark"'
_LINK_TARGET = re.compile(r"\]\([^)]*\)")
_DRAFT_WORDS, _DRAFT_SHARE = 30, 0.7


def is_export(path: Path) -> bool:
    """By our marks in it, which outlast edits, or by our note of its bytes. A batch's table is data."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".docx":
            with zipfile.ZipFile(path) as package, package.open("word/styles.xml") as styles:
                return _WORD_STYLE in styles.read(DOCUMENT_LIMIT)
        with path.open("rb") as file:
            data = file.read(DOCUMENT_LIMIT if suffix == ".md" else _HEAD)
        is_marked = _SIGNATURE in data[:_HEAD] or bool(_LIST_OF_SOURCES.search(data))
        return is_marked or (suffix in (".md", ".bib") and outputs.is_written(path))
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error, RuntimeError):  # told where it is read
        return False


def wording(text: str) -> list[str]:
    return words.tokens(_LINK_TARGET.sub("]", text))


def is_copy(own: Sequence[str], text: str, *, or_draft: bool) -> bool:
    """Whether a text has the document's `wording`, in any format; `or_draft`, for the most part."""
    if len(text) > 20 * sum(map(len, own)):
        return False
    other = wording(text)
    if not or_draft or len(own) < _DRAFT_WORDS:
        return other == own
    ours, theirs = ({*zip(each, each[1:], each[2:], strict=False)} for each in (own, other))
    return len(ours & theirs) >= _DRAFT_SHARE * max(len(ours), len(theirs))


def as_plain_brief(data: bytes) -> bytes:
    """Any other file is given back as it is."""
    if _SIGNATURE not in data[:_HEAD]:
        return data
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(data)
    for node in reversed(page.css(_NOT_THE_BRIEF)):
        node.decompose()
    for button in page.css("button.cite"):
        button.replace_with(f"[{button.text()}]")
    return (page.html or "").encode()
