"""A source as the checker sees it. Every reader gives this, and every check starts from it."""

from bisect import bisect_right
from itertools import islice
from typing import Literal, Self

from msgspec import Struct


class Table(Struct, frozen=True):
    """Where a table's rows stand in a page's text."""

    start: int
    end: int
    header_rows: int = 0
    """How many of its first rows are headers; 0 where the file does not say."""
    stored: tuple[tuple[int, int, str], ...] = ()
    """Row, column and full value of each cell that shows its value rounded: `17.94%` for `18%`. In order."""


class Section(Struct, frozen=True):
    start: int
    level: int
    """1 for the outermost. It ends where one starts that is no deeper."""
    number: str
    name: str

    @property
    def title(self) -> str:
        return f"{self.number} {self.name}".strip()


class Page(Struct, frozen=True):
    """A run stores it, so a change needs a default, or a step in `runs/migrations/`."""

    url: str
    status: Literal["ok", "not_found", "unreachable"] = "ok"
    """`not_found`: it is gone. `unreachable`: it could not be checked, and may be fine."""
    reason: str = ""
    """Why it is not `ok`; or, if it is, which part of it could not be read."""
    title: str = ""
    published: str | None = None
    retrieved: str | None = None
    text: str = ""
    """A line for each paragraph, heading or table row. A row's cells, the empty ones too, are joined by
    ` | `, so that the n-th cell of each row is in the n-th column. A table's caption is the line above it."""
    places: tuple[tuple[int, str], ...] = ()
    """In order, each offset into `text` at which a place starts, with its name: `p. 12`, `Sales, row 7`.
    A PDF's pages count from its first, whatever numbers are printed on them."""
    tables: tuple[Table, ...] = ()
    """Any other run of lines with ` | ` counts as a table too."""
    furniture: tuple[tuple[int, int], ...] = ()
    """The spans of `text` that are menus, footers and the like: they can be quoted, but are not shown."""
    moved_to: str = ""
    """The address at which its redirects ended, if that is another."""
    decimal_comma: bool | None = None
    """Whether `1.250` is a thousand or so, where the file's format settles that."""
    sections: tuple[Section, ...] = ()

    def place_at(self, offset: int) -> str:
        found = bisect_right(self.places, offset, key=lambda place: place[0])
        return self.places[found - 1][1] if found else ""

    def section_at(self, offset: int) -> int:
        """The innermost section's place in `sections`; -1 before the first."""
        return bisect_right(self.sections, offset, key=lambda each: each.start) - 1

    def span_of(self, section: int) -> tuple[int, int]:
        """Where the n-th section starts, and where it ends with those under it."""
        own = self.sections[section]
        later = (each.start for each in islice(self.sections, section + 1, None) if each.level <= own.level)
        return own.start, next(later, len(self.text))

    def cited_place(self, offset: int) -> str:
        """A line's number says little by itself, so its section comes first: `§5.1 Termination, line 12`."""
        place, found = self.place_at(offset), self.section_at(offset)
        if found < 0 or (place and not place.startswith("line ")):
            return place
        own = named = self.sections[found]
        while not named.name and named.level > 1 and found > 0:
            found -= 1
            named = min(named, self.sections[found], key=lambda each: each.level)
        title = f"§{own.number} {named.name}" if own.number else own.name
        return ", ".join(filter(None, [title.strip(), place]))


class Unreadable(Exception):
    """The source gives no text that could be checked. The message has the cause, and any way out."""

    @classmethod
    def damaged(cls, kind: str, cause: object) -> Self:
        detail = " ".join(str(cause).split())[:100] or type(cause).__name__
        return cls(f"it is {kind} that is damaged ({detail}); get it or save it again")


class Gone(Unreadable):
    """The source does not exist."""
