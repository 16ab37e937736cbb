"""A zip-based file (Word, Excel, PowerPoint or EPUB), held to the size limit once unpacked."""

import io
import posixpath
import zipfile
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from lxml import etree
from msgspec import Struct

from polyroute.formats.files import MB
from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import Content, Piece, own, squeezed
from polyroute.sources.readers.symbols import FONTS, UNKNOWN, sign

MAX_UNPACKED = 25 * MB
_MOST_PACKING = 15
"""A workbook's sheets are read as a stream, so they may be larger, up to this many times the file's size."""
_TOO_LARGE = f"once unpacked, it is past the limit of {MAX_UNPACKED // MB} MB; split it"
YES = ("1", "true")

Element = etree._Element


class Relation(Struct, frozen=True):
    kind: str
    target: str
    """A part's name, or a URL."""


def part_names(data: bytes) -> list[str]:
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise Unreadable.damaged("a zip file", error) from None


class Package(zipfile.ZipFile):
    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._left = MAX_UNPACKED
        self._warnings: dict[str, None] = {}
        parts = self.infolist()
        if sum(part.file_size for part in parts) > max(MAX_UNPACKED, _MOST_PACKING * len(data)):
            raise Unreadable(_TOO_LARGE)
        if any(part.flag_bits & 1 for part in parts):
            raise Unreadable("it is protected by a password; save a copy without one")
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise Unreadable("it is packed in a way that its format does not allow; save it again")

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        """Never unpacks more than the part's stated size, which may be false."""
        part = self.getinfo(name) if isinstance(name, str) else name
        self._left -= part.file_size
        if self._left < 0:
            raise Unreadable(_TOO_LARGE)
        with self.open(part) as stream:
            return stream.read(part.file_size)

    def has(self, name: str) -> bool:
        return name in self.NameToInfo

    def xml(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(self.read(name), parser)

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """A part's elements with those tags, each of which is gone once the next is asked for."""
        with self.open(name) as data:
            wanted = ["{*}" + each for each in tags]
            for _, element in etree.iterparse(data, tag=wanted, resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def relations(self, name: str) -> dict[str, Relation]:
        """What an Office file's part refers to, by id. The name of the whole file is empty."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        if not self.has(listing):
            return {}
        found = {}
        for each in self.xml(listing):
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = beside(name, target)
            found[each.get("Id", "")] = Relation(each.get("Type", "").rpartition("/")[2], target)
        return found

    def parts(self, name: str, kind: str) -> list[str]:
        """The parts of one kind that a part refers to."""
        related = self.relations(name).values()
        return [each.target for each in related if each.kind == kind and self.has(each.target)]

    def text(self, stated: str | None, font: str = "", private_font: str = "") -> str:
        """The file's own text, as its font shows it. The private range may have a font of its own."""
        text = own(stated or "")
        if font.lower() in FONTS or private_font.lower() in FONTS:
            fonts = (private_font or font if each >= "\uf000" else font for each in text)
            text = "".join(map(sign, text, fonts))
        if UNKNOWN in text:
            self.warn(f"some of its symbols are not known, and are given as {UNKNOWN}")
        return text

    def warn(self, warning: str) -> None:
        self._warnings[warning] = None

    def content(self, found: Sequence[Piece]) -> Content:
        name, warning = "docProps/core.xml", "; ".join(self._warnings)
        if warning and not found:
            raise Unreadable(warning)
        title = self.xml(name).findtext("{*}title") if self.has(name) else ""
        return Content(found, squeezed(own(title or "")), warning=warning)


def beside(part: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(reference))).lstrip("/")


def tag(element: Element) -> str:
    """Without its namespace, in which the strict and the usual form of Office files differ."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str) -> str:
    """An attribute that has a namespace, such as `w:val`; or a plain `val`."""
    if element is not None:
        for key, text in element.items():
            if str(key).endswith("}" + name) or key == name == "val":
                return str(text)
    return ""


def value(parent: Element | None, path: str) -> str:
    """The `val` of the element at a path such as `pPr/pStyle`."""
    return "" if parent is None else attribute(parent.find("{*}" + path.replace("/", "/{*}")), "val")


def is_on(element: Element | None) -> bool:
    return element is not None and attribute(element, "val") not in ("0", "false", "off")


def target(relations: dict[str, Relation], element: Element | None, name: str = "id") -> str:
    found = relations.get(attribute(element, name))
    return found.target if found else ""
