"""EPUB books: their chapters in reading order, each through the HTML reader."""

import re

from msgspec.structs import replace

from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import LINK, LINK_TEXT, Content, File, Paragraph, Piece, own, squeezed
from polyroute.sources.readers.html import tree_of
from polyroute.sources.readers.html_blocks import blocks_of
from polyroute.sources.readers.html_looks import Looks
from polyroute.sources.readers.package import Package, beside

_ENCRYPTION = "META-INF/encryption.xml"
_PAGE_MARKS = r':is([epub\:type~="pagebreak"], [role~="doc-pagebreak"], span.pagenum)'
_LONGEST_PAGE_MARK = 12
_INNER_LINK = re.compile(f"{LINK}(?![a-zA-Z][\\w+.-]*:)([^#{LINK_TEXT}]*)#?([^{LINK_TEXT}]*)")


def read(file: File) -> Content:
    package = Package(file.data)
    main = next(package.xml("META-INF/container.xml").iter("{*}rootfile")).get("full-path", "")
    book = package.xml(main)
    parts = {item.get("id"): beside(main, item.get("href", "")) for item in book.iter("{*}item")}
    chapters = list(dict.fromkeys(parts[item.get("idref")] for item in book.iter("{*}itemref")))
    locked = package.xml(_ENCRYPTION).iter("{*}CipherReference") if package.has(_ENCRYPTION) else ()
    if {beside("", each.get("URI", "")) for each in locked} & set(chapters):
        raise Unreadable("it is an EPUB book with copy protection (DRM); use a copy without it")
    sheets = {part for part in parts.values() if part.endswith(".css") and package.has(part)}
    looks = Looks("".join(package.read(part).decode("utf-8", "replace") for part in sorted(sheets)))
    found: list[Piece] = []
    for chapter in chapters:
        tree = tree_of(File(package.read(chapter), "application/xhtml+xml"))
        for mark in reversed(tree.css(_PAGE_MARKS)):
            if len(mark.text().strip()) <= _LONGEST_PAGE_MARK:  # some books wrap the whole page in it
                mark.decompose()
        found += [_in_book(block, chapter) for block in blocks_of(tree, looks)]
    date = re.match(r"\d{4}-\d\d-\d\d", book.findtext("{*}metadata/{*}date") or "")
    return Content(
        found, squeezed(own(book.findtext("{*}metadata/{*}title") or "")), date[0] if date else None
    )


def _in_book(block: Piece, chapter: str) -> Piece:
    """A link to another chapter is a link within the document, so anchors are named with their chapter."""

    def relinked(text: str) -> str:
        return _INNER_LINK.sub(
            lambda to: f"{LINK}#{beside(chapter, to[1]) if to[1] else chapter}/{to[2]}", text
        )

    if isinstance(block, Paragraph):
        return replace(
            block, text=relinked(block.text), anchors=tuple(f"{chapter}/{a}" for a in block.anchors)
        )
    return replace(block, rows=[list(map(relinked, row)) for row in block.rows])
