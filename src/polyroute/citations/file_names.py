"""The files that an entry names in plain words, where nothing shows at which word a name starts."""

import re
from collections.abc import Iterator

_EXTENSION = re.compile(
    r"(?i)(?<=[^\s.])\.(?:md|txt|pdf|html?|[ct]sv|jsonl?|docx|xls[xm]|pptx|epub|xml|ya?ml|log)\b(?!\.\w)"
)
# What parts a name from the words before it: "Report, ", "[1] ", "2) ", "Data - ", "see " or a quotation mark
_BEFORE_A_NAME = re.compile(
    r"[,;:.|] |\s[-–—] |[\"“‘：，、]|(?<!\w)'|^\W?\w{0,20}\d[\])】] ?|^\d{1,3} |^\s+"
    r"|(?<!\S)(?:[Ss]ee|[Ff]rom|[Ff]ile|in|at|^ and) "
)
_LONGEST = 255


class FileName(str):
    """The likeliest reading of a name. Unlike a link, it does not say where its file is."""

    readings: tuple[str, ...] = ()
    """All that it may be, the longest first."""


def names_in(text: str) -> Iterator[FileName]:
    """ "Accounts (P&L (final).xlsx), row 4" names `P&L (final).xlsx`."""
    start = 0
    for found in _EXTENSION.finditer(text):
        words, start = text[max(start, found.end() - _LONGEST) : found.end()], found.end()
        first = _start_of_name(words)
        longer = [words[at.start() :] for at in re.finditer(r"(?<![^\s(])\S", words[:first])]
        whole = words[first:].strip()
        last = whole.split()[-1]
        name = FileName(last if "/" in last and ")" not in last else whole)
        name.readings = (*longer, whole)
        # "report.pdf" is another file than "Q3 report.pdf", but "q3_report.pdf" is a whole name.
        if re.search(r"[_/\\-]", last):
            name.readings += (last,)
        yield name


def _start_of_name(words: str) -> int:
    opened: list[int] = []
    for bracket in re.finditer(r"[()]", words):
        opened = [*opened, bracket.end()] if bracket[0] == "(" else opened[:-1]
    return max([0, *opened, *(each.end() for each in _BEFORE_A_NAME.finditer(words))])
