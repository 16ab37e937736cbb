"""Finds the citations and formulas in what a model wrote, in whatever style they came."""

import re
from collections.abc import Collection

from msgspec import Struct

from polyroute.citations.marks import ASSUMPTION, CLOSE, MARK, OPEN
from polyroute.sources.readers.blocks import own

_INSIDE = r"[^\[\]()（）【】{}\n]{1,400}"
_PAIRS = (r"\[\[ \]\]", r"\[ \]", r"\( \)", "（ ）", "【 】", r"\{ \}")
_ANY_PAIR = "|".join(pair.replace(" ", _INSIDE) for pair in _PAIRS)
# [t1.1], (t1.1; t1.2), <sup>[t1.1]</sup>, [t1.1](https://example.org)
_BRACKETS = re.compile(rf"(?:<sup>)?({_ANY_PAIR})(?:(?<=\])\([^\s()]*\))?(?:</sup>)?")
_PLACE = r"\b(?:pp?\.|pages?|slide|row) ?\d+"
_FILLER = re.compile(rf"(?i)\b(?:and|see|sources?|claims?|refs?|cite|computed)\b|{_PLACE}|[\s,;:^、，&-]")
# A reader would take [7], [1, p. 12], [x.3] or [computed: x] for a citation that was checked.
_LOOKS_CITED = re.compile(rf"(?:(?:(?:[A-Za-z][\w-]*\.)?\d{{1,3}}(?!\d)|{_PLACE})[\s,;-]*)++|computed: ?\S+")
# [= (412.6 - 350) / 350], `[= 2 * [3 + 4]]`, [t1.1, t1.2; = 350 / 12]. One left open runs to the line's end.
_FORMULA = re.compile(
    r"`?[\[【](?:((?:[\w-]{1,40}\.\d{1,4}[ ,;]{1,3}){1,20})| ?)[=＝]"
    r"((?:[^\[\]【】]|\[[^\[\]]*\])*+)(?:[\]】]`?)?"
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*+\)")
_URL = re.compile(r"(?i) ?\(?<?https?://[^\s<>()]*[^\s<>().,;:!?]>?\)?")
_LONGEST_RANGE = 50


class Backing(Struct, frozen=True):
    """What one mark stands for. With no field, it looked like a citation and names no claim."""

    ids: tuple[str, ...] = ()
    formula: str | None = None
    is_assumption: bool = False


class DraftMarker:
    """Puts a mark for each citation and formula, and drops links, which nobody checked."""

    def __init__(self, ids: Collection[str]) -> None:
        """`ids` are all claim and builder ids of the run, those that failed too."""
        self._ids = ids
        tasks = sorted({id.partition(".")[0] for id in ids}, key=len, reverse=True)
        # t1.2, T1_2, t1.2-t1.4, or a builder's t3
        self._reference = re.compile(
            rf"(?<![\w.-])({'|'.join(map(re.escape, tasks)) or '(?!)'}|t\d+)"
            r"(?:[._:-](\d{1,9})(?:\s*[-–]\s*(?:\1\.)?(\d{1,9})(?![.\d]))?)?(?!\w)",
            re.IGNORECASE,
        )
        self.backings: list[Backing] = []
        """By the marks' numbers."""

    def marked(self, line: str) -> str:
        line = _FORMULA.sub(self._formula, re.sub(r"\\([\[\]])", r"\1", own(line)))
        line = ASSUMPTION.sub(lambda _: self._mark(Backing(is_assumption=True)), line.replace("†", ""))
        line = _URL.sub("", _LINK.sub(r"\1", _BRACKETS.sub(self._bracket, line)))
        return self._reference.sub(self._bare, line)

    def unmarked(self, text: str) -> str:
        return " ".join(MARK.sub("", self.marked(" ".join(text.split()))).split())

    def _mark(self, backing: Backing) -> str:
        self.backings.append(backing)
        return f"{OPEN}{len(self.backings) - 1}{CLOSE}"

    def _formula(self, found: re.Match[str]) -> str:
        cited = f"[{found[1]}]" if found[1] else ""
        return cited + self._mark(Backing(formula=found[2].replace("\\*", "*").strip()))

    def _cite(self, found: list[re.Match[str]]) -> str:
        names: list[str] = []
        for each in found:
            if not each[2]:
                names.append(each[1].lower())
                continue
            first, last = int(each[2]), int(each[3] or each[2])
            names += [f"{each[1].lower()}.{n}" for n in range(first, min(last, first + _LONGEST_RANGE) + 1)]
        return self._mark(Backing(tuple(names)))

    def _bare(self, found: re.Match[str]) -> str:
        """Outside brackets, only the id of a claim that exists is a citation."""
        return self._cite([found]) if found[2] and found[0].lower() in self._ids else found[0]

    def _bracket(self, group: re.Match[str]) -> str:
        inside, square = group[1].strip("[]()（）【】{}^"), group[1][0] not in "(（"
        found = list(self._reference.finditer(inside))
        if not square:  # "(size)" is prose, even where a task has that id
            found = [each for each in found if each[2]]
        if found and not _FILLER.sub("", self._reference.sub("", inside)):
            return self._cite(found)
        return self._cite([]) if square and _LOOKS_CITED.fullmatch(inside) else group[0]
