"""Turns a source's bytes into its text. A file format is one reader, and one row in `formats.FORMATS`."""

from polyroute.sources.page import Page, Unreadable
from polyroute.sources.readers.blocks import Content, File
from polyroute.sources.readers.formats import TEXT, Format, format_of
from polyroute.sources.readers.markdown import MarkdownDocument, markdown_of
from polyroute.sources.readers.plain import page_of
from polyroute.sources.readers.text import decoded

_NO_TEXT = "it has no text; if it holds only pictures, run OCR on it first"


def as_page(data: bytes, content_type: str = "", name: str = "") -> Page:
    """A source as the checks read it, still without its `url`. Raises `Unreadable`."""
    file = File(data, content_type, name)
    page = page_of(_read(format_of(file), file))
    if not page.text.strip():
        raise Unreadable(_NO_TEXT)
    return page


def as_markdown(data: bytes, content_type: str = "", name: str = "", base_url: str = "") -> MarkdownDocument:
    """A document that is to be verified. Markdown and plain text stay as written. Raises `Unreadable`."""
    file = File(data, content_type, name, to_verify=True)
    if (found := format_of(file)) is TEXT:
        return MarkdownDocument(decoded(file), url=base_url)
    document = markdown_of(_read(found, file), base_url)
    if not document.text.strip():
        raise Unreadable(_NO_TEXT)
    return document


def _read(found: Format, file: File) -> Content:
    reader = found.reader()
    try:
        return reader(file)
    except Unreadable:
        raise
    except Exception as error:  # the libraries raise all kinds on damaged files, and one must not end a run
        raise Unreadable.damaged(found.name, error) from error
