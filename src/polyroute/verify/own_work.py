"""What cannot vouch for a document: polyroute's own exports and reports, and the document's copies."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from polyroute.figures import words
from polyroute.formats import yaml_file
from polyroute.formats.files import DOCUMENT_LIMIT
from polyroute.formats.resources import packaged
from polyroute.runs import outputs

_SIGNATURE = b'<meta name="generator" content="polyroute">'
_NOT_THE_BRIEF = "[popover], #sources .paper, #record, .chart"
"""The passages behind the marks, their printed copies, the charts, and the record of the run."""
_HEAD = 1000
# Matches `## Sources`, and a first entry that ends in `, retrieved 2026-01-31`.
_LIST_OF_SOURCES = re.compile(r"(?m)^## (.+?)\r?\n\r?\n1\. .*, ([^,\n]+) \d{4}-\d\d-\d\d\r?$")
_WORD_STYLE = b'w:styleId="CitationMark"'
_LINK_TARGET = re.compile(r"\]\([^)]*\)")
_DRAFT_WORDS, _DRAFT_SHARE = 20, 0.6


def is_export(path: Path, *, by_shape: bool = False) -> bool:
    """By our marks in it, or our note of its bytes. Edited Markdown has neither, and is known `by_shape`."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            return False
        if suffix == ".docx":
            with zipfile.ZipFile(path) as package, package.open("word/styles.xml") as styles:
                return _WORD_STYLE in styles.read(DOCUMENT_LIMIT)
        with path.open("rb") as file:
            data = file.read(DOCUMENT_LIMIT if suffix == ".md" else _HEAD)
        if suffix not in (".md", ".bib"):
            return _SIGNATURE in data
        return outputs.is_written(path) or (by_shape and _has_our_list(data.decode("utf-8", "replace")))
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error, RuntimeError):  # told where it is read
        return False


def _has_our_list(text: str) -> bool:
    if not (found := _LIST_OF_SOURCES.findall(text)):
        return False
    phrases = yaml_file.parse(packaged("brain", "outputs", "phrases.yaml").read_text("utf-8"), "phrases").data
    return any((each["sources"], each["retrieved"]) in found for each in phrases.values())


def is_same_file(one: Path, other: Path) -> bool:
    """Also a copy whose line ends differ."""
    try:
        sizes = sorted(each.stat().st_size for each in (one, other) if each.is_file())
        if len(sizes) < 2 or sizes[1] > 2 * sizes[0]:
            return False
        return one.read_bytes().split() == other.read_bytes().split()
    except (OSError, ValueError):
        return False


def wording(text: str) -> list[str]:
    return words.tokens(_LINK_TARGET.sub("]", text))


def likeness(own: Sequence[str], text: str) -> Literal["copy", "draft"] | None:
    """Whether a text, in any format, has all of the document's `wording`, or most of it and little else."""
    if len(text) > 20 * sum(map(len, own)):
        return None
    if (other := wording(text)) == own:
        return "copy"
    ours, theirs = ({*zip(each, each[1:], each[2:], strict=False)} for each in (own, other))
    is_near = len(own) >= _DRAFT_WORDS and len(ours & theirs) >= _DRAFT_SHARE * max(len(ours), len(theirs))
    return "draft" if is_near else None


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
