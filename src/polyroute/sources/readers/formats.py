"""The table of file formats: how each is known, and who reads it or what to do instead."""

import re
from collections.abc import Callable
from importlib import import_module

from msgspec import Struct

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import delimited, text
from polyroute.sources.readers.blocks import Content, File


class Format(Struct, frozen=True):
    name: str
    module: str = ""
    """The module here whose `read` reads it. It is imported when such a file is met."""
    way_out: str = ""
    """For a format that has no reader."""
    start: bytes = b""
    """A pattern for its first bytes."""
    holds: str = ""
    """A pattern for the name of one of its parts, if it is a zip file; of a stream, if it is an OLE file."""
    suffixes: tuple[str, ...] = ()
    media_types: tuple[str, ...] = ()
    looks_like: Callable[[str], object] | None = None
    """Knows a text format by its first lines."""

    def reader(self) -> Callable[[File], Content]:
        if not self.module:
            raise Unreadable(f"it is {self.name}, which cannot be read; {self.way_out}")
        read: Callable[[File], Content] = import_module(f"{__package__}.{self.module}").read
        return read


_ZIP, _OLE = rb"PK\x03\x04", rb"\xd0\xcf\x11\xe0"
# <!DOCTYPE html> or <body>, perhaps after <?xml ...?> or a comment
_HTML_START = re.compile(r"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b")
# {"a  or  [{  or  [1, 2]
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[\[{"]|\[[-\d.,\s]+\]?\s*$)')

TEXT = Format("text", "text", suffixes=("md", "markdown"), media_types=("text/markdown",))
FORMATS = (
    Format(
        "a PDF",
        "pdf",
        start=rb"(?s:[^<]{0,1000}\n|\xef\xbb\xbf| *)?%PDF-\d\.\d\s*?[\r\n%]|%PDF-",
        suffixes=("pdf",),
    ),
    Format("a Word file", "word", start=_ZIP, holds=r"word/document\d*\.xml", suffixes=("docx", "docm")),
    Format("an Excel workbook", "excel", start=_ZIP, holds=r"xl/workbook\.xml", suffixes=("xlsx", "xlsm")),
    Format("a PowerPoint file", "slides", start=_ZIP, holds=r"ppt/presentation\.xml", suffixes=("pptx",)),
    Format("an EPUB book", "epub", start=_ZIP, holds=r"META-INF/container\.xml", suffixes=("epub",)),
    Format("a binary Excel workbook (.xlsb)", "", "save it as .xlsx", _ZIP, r"xl/workbook\.bin"),
    Format("an OpenDocument file", "", "save it as .docx, .xlsx, .pptx or PDF", _ZIP, r"content\.xml"),
    Format(
        "a Pages, Numbers or Keynote file", "", "export it as .docx, .xlsx or PDF", _ZIP, r"Index/.*\.iwa"
    ),
    Format(
        "a password-protected Office file", "", "save a copy without the password", _OLE, "EncryptedPackage"
    ),
    Format("an Outlook message (.msg)", "", "save it as PDF, HTML or text", _OLE, "__substg1.0_", ("msg",)),
    Format("an old PowerPoint file (.ppt)", "", "save it as .pptx", _OLE, "PowerPoint Document", ("ppt",)),
    Format("an old Word file (.doc)", "", "save it as .docx", _OLE, "WordDocument", ("doc",)),
    Format("an old Excel workbook (.xls)", "", "save it as .xlsx", _OLE, "Workbook", ("xls",)),
    Format(
        "an old or password-protected Office file",
        "",
        "save a copy as .docx, .xlsx or .pptx, without a password",
        _OLE,
    ),
    Format("a Rich Text file (.rtf)", "", "save it as .docx", rb"\{\\rtf"),
    Format(
        "an archive",
        "",
        "unpack it, and name the files in it",
        _ZIP + rb"|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ",
    ),
    Format(
        "a picture",
        "",
        "run OCR on it, and give the text",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
    ),
    Format(
        "an HTML page",
        "html",
        suffixes=("html", "htm", "xhtml"),
        media_types=("text/html", "application/xhtml+xml"),
        looks_like=_HTML_START.match,
    ),
    Format(
        "a JSON file",
        "json_records",
        suffixes=("json", "jsonl", "ndjson"),
        media_types=("application/json",),
        looks_like=_JSON_START.match,
    ),
    Format(
        "a CSV file",
        "delimited",
        suffixes=("csv", "tsv"),
        media_types=("text/csv", "application/csv", "text/tab-separated-values"),
        looks_like=delimited.looks_like,
    ),
    TEXT,
)


def format_of(file: File) -> Format:
    """The bytes decide where they can, since names and servers' types are often wrong."""
    if not file.data:
        raise Unreadable("it is empty")
    if binary := [each for each in FORMATS if each.start and re.match(each.start, file.data)]:
        return _by_parts(file, binary)
    return _of_text(file)


def _of_text(file: File) -> Format:
    head = text.head_of(file)
    textual = [each for each in FORMATS if not each.start]
    named = [each for each in textual if file.media_type in each.media_types]
    named += [each for each in textual if file.suffix in each.suffixes]
    alike = [each for each in textual if each.looks_like and each.looks_like(head)]
    if named and named[0].module == "html" and (not re.search("<[a-zA-Z!]", head) or _JSON_START.match(head)):
        named = named[1:] + alike + named  # many servers call everything HTML
    if alike and alike[0].module == "html" and TEXT not in named:
        return alike[0]
    if not named and not alike:
        _refuse_by_name(file)
    return (*named, *alike, TEXT)[0]


def _by_parts(file: File, candidates: list[Format]) -> Format:
    if re.match(_ZIP, file.data):
        from polyroute.sources.readers.package import part_names

        try:
            names = part_names(file.data)
        except Unreadable:
            _refuse_by_name(file)
            raise
        return next(
            f for f in candidates if not f.holds or any(re.fullmatch(f.holds, name) for name in names)
        )
    # A file may have another embedded in it, so its own name has the first word.
    held = [each for each in candidates if each.holds and each.holds.encode("utf-16-le") in file.data]
    named = [each for each in [*held, *candidates] if file.suffix in each.suffixes]
    return (*named, *held, candidates[-1])[0]


def _refuse_by_name(file: File) -> None:
    for each in FORMATS:
        if each.start and each.module and file.suffix in each.suffixes:
            raise Unreadable.damaged(each.name, "it is cut short, or is not what its name says")
