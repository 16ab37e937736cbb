"""Infers a task's size and nature from a bare description."""

import re
from collections.abc import Sequence
from typing import Any

from polyroute.routing.task import MAX_SUBTASKS, NATURES, SIZES, Task
from polyroute.settings import Cues

_READ_CHARACTERS = 2000  # a request comes first; what follows is material, and holds no cues
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: value for value, word in enumerate(_NUMBER_WORDS.split(), start=2)}
_CLAUSE_START = r"(?:^|[.;:,!\n]|\b(?:and|then|please|now)\b)\s*"
_UNITS = r"(?:lines?|words?|tokens?|bytes?|[kmg]b|days?|weeks?|months?|years?|of|in|from|for|the)\b"


def infer(task: Task, cues: Cues) -> dict[str, Any]:
    """The fields that the description implies; none if the task declares any size or nature."""
    if any(getattr(task, name) is not None for name in SIZES) or any(getattr(task, n) for n in NATURES):
        return {}
    text = task.description[:_READ_CHARACTERS]

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    files = _count(text, cues.file_nouns)
    items = files or _count(text, cues.item_nouns)
    found: dict[str, Any] = {
        "shared_state_write": says(rf"{_any(cues.write_verbs)}[^.;\n]{{0,80}}?{_any(cues.protected_files)}"),
        # Only as an order: "explain how we deploy" deploys nothing.
        "irreversible_action": says(_CLAUSE_START + _any(cues.irreversible)),
        "broad_domains": _compared_areas(text, cues.comparison),
        "clean_room": says(_any(cues.clean_room)),
        "structured_output": says(_any(cues.structured)),
        "code_review": says(_any(cues.review)),
    }
    if 2 <= items <= MAX_SUBTASKS and says(_any(cues.independent)):
        found["parallel_subtasks"] = items
    else:
        found["file_count"] = files
    if task.task_type is None:
        code = found["code_review"] or says(_any(cues.code))
        found["task_type"] = "code" if code else "research" if says(_any(cues.research)) else None
    return {name: value for name, value in found.items() if value}


def _any(phrases: Sequence[str]) -> str:
    gap = r"(?:\s+\S+){0,4}?\s+"
    options = (
        gap.join(r"\s+".join(map(re.escape, part.split())) for part in phrase.split("*"))
        for phrase in phrases
    )
    return rf"(?<![\w-])(?:{'|'.join(options) or '(?!)'})(?![\w-])"


def _count(text: str, nouns: Sequence[str]) -> int:
    number = rf"(?<![\w.,-])(\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}|{'|'.join(_NUMBERS)})"
    pattern = rf"{number}\s+(?:(?!{_UNITS})[\w.-]+\s+){{0,2}}?{_any(nouns)}"
    words = (word.lower().replace(",", "") for word in re.findall(pattern, text, re.IGNORECASE))
    counts = (_NUMBERS.get(word) or int(word) for word in words)
    return max((count for count in counts if not 1900 <= count <= 2100), default=0)


def _compared_areas(text: str, verbs: Sequence[str]) -> int:
    """Three or more things compared are areas; two are an ordinary comparison for one specialist."""
    found = re.search(rf"{_any(verbs)}((?:[^.;\n]|\.(?=\w))+)", text, re.IGNORECASE)
    if not found:
        return 0
    ending = r"\b(?:then|that|which|to|so|for|before|and (?:decide|recommend|write|pick|choose|propose))\b"
    listed = re.split(ending, found[1], flags=re.IGNORECASE)[0]
    areas = [area for area in re.split(r",|\b(?:and|versus|vs)\b", listed) if area.strip()]
    return len(areas) if len(areas) >= 3 else 0
