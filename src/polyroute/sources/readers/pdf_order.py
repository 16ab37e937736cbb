"""Puts a page's glyphs in reading order by their positions, where PDFium's own order cannot be trusted.

That is so for right-to-left scripts, and where text is turned.
"""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import fmean, mode
from unicodedata import combining

from msgspec import Struct
from msgspec.structs import replace

# Hebrew, Arabic and their neighbours, without the Arabic digits and their separators.
_RIGHT_TO_LEFT = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]")
_LATIN = rf"[^\W\d_{_RIGHT_TO_LEFT}]"
_LETTER = re.compile(f"([{_RIGHT_TO_LEFT}])|{_LATIN}")
_FOREIGN_RUN = re.compile(rf"[{_RIGHT_TO_LEFT}](?:(?:(?!{_LATIN})[^\t])*[{_RIGHT_TO_LEFT}])?")
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]")
# What runs from the left within such text: Acme Ltd 300, 3M, -12.5%, $1,250, 2019-2024
_LEFT_TO_RIGHT = re.compile(
    rf"\d*{_LATIN}(?:[^\t{_RIGHT_TO_LEFT}]*(?:{_LATIN}|\d%?))?"
    r"|(?:(?<!\S)[-−+])?[$€£₪]?\d+(?:[-.,:/٫٬]\d+)*%?"
)


class Box(Struct, frozen=True, gc=False):
    left: float
    right: float
    bottom: float
    size: float


class Glyph(Struct, frozen=True, gc=False):
    text: str
    box: Box
    """As seen with the page turned until the glyph is upright."""
    turns: int = 0


def in_reading_order(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """With the spaces and line ends that the positions show."""
    letters = _LETTER.findall("".join(glyph.text for glyph in glyphs))
    is_page_from_right = letters.count("") * 2 < len(letters)
    for line in _lines(glyphs):
        text = "".join(glyph.text for glyph in line)
        letters = _LETTER.findall(text)
        ends = {bool(letter) for letter in letters[:1] + letters[-1:]}
        is_from_right = ends.pop() if len(ends) == 1 else is_page_from_right
        runs = [(0, len(text))] if is_from_right else [run.span() for run in _FOREIGN_RUN.finditer(text)]
        for start, end in runs:
            for kept in _LEFT_TO_RIGHT.finditer(text, start, end):  # turned twice, it stays as it is
                line[slice(*kept.span())] = reversed(line[slice(*kept.span())])
            line[start:end] = _with_brackets_righted(line[start:end][::-1])
        yield from (*line, replace(line[-1], text="\n"))


def _lines(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """A line's height is that of its last full-sized glyph, so neither a mark nor a drop cap sets it."""
    usual = mode(int(glyph.box.size) for glyph in glyphs)
    line: list[Glyph] = []
    main = glyphs[0].box
    for glyph in glyphs:
        box = glyph.box
        shift = abs(box.bottom + box.size / 2 - main.bottom - main.size / 2)
        if line and (glyph.turns != line[0].turns or shift > max(box.size, main.size) / 2):
            yield _from_the_left(line, main)
            line = []
        if not line or box.size >= min(main.size, usual):
            main = box
        line.append(glyph)
    yield _from_the_left(line, main)


def _from_the_left(line: list[Glyph], main: Box) -> list[Glyph]:
    least_gap = fmean(glyph.box.right - glyph.box.left for glyph in line) / 3
    wide = sorted((glyph for glyph in line if not combining(glyph.text)), key=_middle)
    spaces = [
        Glyph("\t" if gap > 0.7 * main.size else " ", replace(main, left=a.box.right, right=b.box.left))
        for a, b in pairwise(wide)
        if (gap := b.box.left - a.box.right) > least_gap and a.text != " "
    ]
    placed: list[Glyph] = []
    for box, same in groupby(sorted(line + spaces, key=_middle), lambda glyph: glyph.box):
        # A ligature's letters share a box. PDFium gives them from the left, unless it split them itself.
        ligature = list(same)
        if _LAM_ALEF.fullmatch("".join(glyph.text for glyph in ligature)):
            ligature.reverse()
        if RIGHT_TO_LEFT.match(ligature[0].text):  # a shaped letter's box may be only that of its ink
            ligature = [replace(g, box=replace(main, left=box.left, right=box.right)) for g in ligature]
        placed += ligature
    return placed


def _middle(glyph: Glyph) -> float:
    return (glyph.box.left + glyph.box.right) / 2


def _with_brackets_righted(run: list[Glyph]) -> Iterator[Glyph]:
    """Files store either a mirrored bracket's meaning or its shape, so its place must tell which it is."""
    for at, glyph in enumerate(run):
        pair = next((pair for pair in ("()", "[]") if glyph.text in pair), "")
        is_closing = at + 1 == len(run) or run[at + 1].text in " \t.,:;،؛!?؟)]"
        yield replace(glyph, text=pair[is_closing]) if pair else glyph
