"""Finds the citations in what a model wrote, in whatever style they came."""

import re
from collections.abc import Collection

from polyroute.evidence.citations.marks import CLOSE, MARK, OPEN, bare

_INSIDE = r"[^\[\]()（）【】{}\n]{1,400}"
_PAIRS = (r"\[\[ \]\]", r"\[ \]", r"\( \)", "（ ）", "【 】", r"\{ \}")
_ANY_PAIR = "|".join(pair.replace(" ", _INSIDE) for pair in _PAIRS)
_BRACKETS = re.compile(rf"(?:<sup>)?({_ANY_PAIR})(?:(?<=\])\([^\s()]*\))?(?:</sup>)?")
_FILLER = re.compile(r"\b(?:and|see|sources?|claims?|refs?|cite|computed)\b|[\s,;:^、，&-]", re.IGNORECASE)


def marked(text: str, ids: Collection[str]) -> tuple[str, list[list[str]]]:
    """Put a mark for each citation, in whatever style it came; and drop links, which nobody checked."""
    tasks = "|".join(
        re.escape(task) for task in sorted({id.partition(".")[0] for id in ids}, key=len, reverse=True)
    )
    reference = re.compile(
        rf"(?<![\w.-])({tasks or '(?!)'}|t\d+)(?:[._:-](\d+)(?:\s*[-–]\s*(?:\1\.)?(\d+)(?![.\d]))?)?(?!\w)",
        re.I,
    )
    cited: list[list[str]] = []

    def mark(found: list[re.Match[str]]) -> str:
        names: list[str] = []
        for each in found:
            first, last = int(each[2] or 0), int(each[3] or each[2] or 0)
            numbers = range(first, min(last, first + 50) + 1)
            names += [f"{each[1].lower()}.{n}" for n in numbers] if each[2] else [each[1].lower()]
        cited.append(names)
        return f"{OPEN}{len(cited) - 1}{CLOSE}"

    def bracket(group: re.Match[str]) -> str:
        inside, square = group[1].strip("[]()（）【】{}^"), group[1][0] not in "(（"
        found = list(reference.finditer(inside))
        if not square:  # "(size)" is prose, even where a task has that id
            found = [each for each in found if each[2]]
        if found and not _FILLER.sub("", reference.sub("", inside)):
            return mark(found)
        looks_cited = square and re.fullmatch(r"(?:(?:[A-Za-z][\w-]*\.)?\d{1,3}[\s,;-]*)+", inside)
        return mark([]) if looks_cited else group[0]

    text = _BRACKETS.sub(bracket, bare(text))
    text = re.sub(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)", r"\1", text)
    text = re.sub(r"\s*\(?<?https?://[^\s<>()]*[^\s<>().,;:!?]>?\)?", "", text)
    return reference.sub(
        lambda each: mark([each]) if each[0].lower() in ids and each[2] else each[0], text
    ), cited


def without_citations(text: str, ids: Collection[str]) -> str:
    return " ".join(MARK.sub("", marked(text, ids)[0]).split())
