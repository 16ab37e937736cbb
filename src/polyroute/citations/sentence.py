"""What is checked."""

from collections.abc import Mapping, Sequence

from msgspec import Struct


class Sentence(Struct):
    """A sentence, a table row, or a heading that cites something."""

    id: str
    text: str
    line: int = 0
    urls: list[str] = []
    covered_by: Sequence[str] = ()
    """Where it cites nothing itself, the sources at the end of its paragraph or in its table's header."""
    lost: Sequence[str] = ()
    """Its marks that lead to no link or file."""
    unfound: Mapping[str, str] = {}
    """For each file that it only names and that was not found, what the user can do about it."""
    formulas: Sequence[str] = ()
    queries: Sequence[str] = ()
    given: str = ""
    """Figures and dates that its formulas may use without a source: the question's, and today's."""
    is_assumption: bool = False
    """It may bring figures of its own."""
    computed: bool = False
    quotations: Sequence[str] = ()
    """The words that it gives as someone's own."""
    quotes: tuple[str, ...] = ()
    """From a file of claims: the page's words on which it rests."""
    before: str = ""
    """The sentence before it in its paragraph."""
    context: tuple[str, ...] = ()
    """The headings above it, the outermost first, and then what leads in to its list or table."""
    has_picture: bool = False
    header: str = ""
    """For a table row, its table's."""

    @property
    def has_mark(self) -> bool:
        return bool(self.urls or self.lost or self.computed)
