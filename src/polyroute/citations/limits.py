"""How large a document may be. Within these limits, reading it takes time in step with its size."""

from polyroute.errors import PolyrouteError

MAX_CHARACTERS = 5_000_000
MAX_LINES = 100_000
MAX_BLOCKS = 50_000
"""Paragraphs, list items and table cells."""
MAX_DEPTH = 50
"""Of lists. Quoted blocks may go twice as deep."""
MAX_SENTENCES = 100_000
MAX_CITATIONS = 200_000
LONGEST_SENTENCE = 4000
MOST_SOURCES = 100
"""A sentence that is past one of these two is reported as not checked, and the others are checked."""


def too_many(limit: int, what: str, hint: str = "Split it, and check each part.") -> PolyrouteError:
    return PolyrouteError(f"the document is past a limit: it has more than {limit:,} {what}", hint=hint)


class CitationCount:
    """A short document can hold millions of citations: a range or a source line multiplies."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, count: int) -> None:
        self._count += count
        if self._count > MAX_CITATIONS:
            hint = "Split it, or give each sentence only its own sources."
            raise too_many(MAX_CITATIONS, "citations, one for each sentence and source", hint)
