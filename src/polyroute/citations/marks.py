"""Cuts cited text into sentences. Each citation stands in the text as OPEN, a number and CLOSE."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from polyroute.sources.segments import sentences

OPEN, CLOSE = "\ufdd0", "\ufdd1"  # non-characters, which `own` takes out of any text from outside
MARK = re.compile(rf"\s*{OPEN}(\d+){CLOSE}")
SOURCES_TITLE = re.compile(
    r"(?:(?:key|data|main|primary|selected|list of) )?"
    r"(?:sources?|references?|citations?|bibliography|footnotes|endnotes|works cited|"
    r"quellen?|literatur|fuentes?|referencias|références|fontes?|fonti|bronnen|źródła|"
    r"источники|出典|参考文献|参考资料|来源|资料来源|数据来源|"
    r"引用文献|引用的著作|참고 ?문헌|출처)(?: (?:cited|used|consulted|(?:and|&) (?:further )?\w+))? ?:?",
    re.IGNORECASE,
)
ASSUMPTION = re.compile(
    r"(?i)[\[【](?:assumption|annahme|hypothèse|supuesto|ipotesi|pressuposto|aanname|допущение|仮定|가정|假设)[\]】]"
)
"""The label of a sentence that supposes or advises, in each language that a brief can have it in."""
_MARKS = rf"((?:\s*{OPEN}\d+{CLOSE})+)"
# What only serves a citation goes with it: "(see …)", "Source: …", emphasis, "According to …,".
_DRESSING = [
    (re.compile(rf"(?<={CLOSE})\s*(?:[,;]|and)\s*(?={OPEN})"), ""),
    (re.compile(rf"\(\s*(?:(?:sources?|see|see also|via|per|cf\.):?)?{_MARKS}\s*\)", re.IGNORECASE), r"\1"),
    (re.compile(rf"(?<![*_\w])([*_]+){_MARKS}\1"), r"\2"),
    (re.compile(rf"\b(?:Sources?|See):\s*(?={OPEN})"), ""),
    # A citation that is a word of its sentence leaves a word behind.
    (re.compile(rf"(^|[.!?] ){_MARKS}(?= [a-z]+(?:s|ed)\b)"), r"\1One source\2"),
    (
        re.compile(rf"(\b(?:while|whereas|but|although|though|see)|, and){_MARKS}(?= [a-z])"),
        r"\1 another source\2",
    ),
]
_LEADING = re.compile(rf"\b(?:According to|Per|As (?:noted|reported|stated) in){_MARKS},?\s*(\w+)")
# After "Acme Inc [1]." a sentence ends, though the same text without its mark would run on.
_SURE_END = re.compile(rf"(?<={CLOSE}[.!?])(?=\s)")
# So it does after "in May.[1] Fares", unless a small letter follows. The group is what starts the next one.
_MARK_AFTER_STOP = re.compile(
    rf"[.!?][\"”’')*_]{{0,3}}(?:\s?{OPEN}\d+{CLOSE})++[*_]{{0,3}}(?=\s+[\"“‘'*_$€£]{{0,3}}(\w))"
)
_CLOSING_EMPHASIS = re.compile(r"(?<=\S)[*_]+(?!\w)")


def is_sources_title(line: str) -> bool:
    return bool(SOURCES_TITLE.fullmatch(re.sub(r"^[\W\d_]+|[*_]", "", line).strip().replace("：", ":")))


def _stretches(marked: str) -> Iterator[str]:
    for stretch in _SURE_END.split(marked):
        ends = [found.end() for found in _MARK_AFTER_STOP.finditer(stretch) if not found[1].islower()]
        yield from (stretch[start:end] for start, end in pairwise([0, *ends, len(stretch)]))


def cited_sentences(marked: str, *, whole: bool = False) -> Iterator[tuple[str, list[int]]]:
    """Each sentence with the numbers of its marks. A mark after a full stop belongs to what it follows."""
    if OPEN in marked:
        for pattern, replacement in _DRESSING:
            marked = pattern.sub(replacement, marked)
        marked = _LEADING.sub(lambda found: found[2][0].upper() + found[2][1:] + found[1], marked)
    if whole:
        yield from _cut(marked, lambda text: [text])
    else:
        for stretch in _stretches(marked):
            yield from _cut(stretch, sentences)


def _cut(marked: str, split: Callable[[str], Iterable[str]]) -> Iterator[tuple[str, list[int]]]:
    """The text is split without its marks, which would mislead the splitter."""
    text, *rest = MARK.split(marked)
    marks: deque[tuple[int, int]] = deque()
    for number, piece in zip(rest[::2], rest[1::2], strict=True):
        marks.append((len(text), int(number)))
        text += piece
    end = stop = 0
    for sentence in split(text):
        stop = text.find(sentence, stop) + len(sentence)
        closing = _CLOSING_EMPHASIS.match(text, stop)
        start, end = end, closing.end() if closing else stop
        cited = []
        while marks and marks[0][0] <= end:
            cited.append(marks.popleft()[1])
        if re.search(r"\w", text[start:end]):
            yield re.sub(r"(?<=[^.][.!?])\s*\.$", "", " ".join(text[start:end].split())), cited
