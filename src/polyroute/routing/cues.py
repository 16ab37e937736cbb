"""Infers a task's size and nature from a bare description."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from polyroute.routing.task import MAX_SUBTASKS, NATURES, SIZES, Task
from polyroute.settings import Cues

_READ_CHARACTERS = 2000  # a request comes first; what follows is material, and holds no cues
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: value for value, word in enumerate(_NUMBER_WORDS.split(), start=2)}
# Some cues count only as an order: "explain how we deploy" deploys nothing.
_ORDER = r"(?:^|[.;:,!\n]|\b(?:and|then|please|now|just|git|you to|(?:can|could|would|will) you)\b)\s*"
_NO_VERB = r"(?<!\bthe )(?<!\bnot )(?<!n['’]t )(?<!\bnever )(?<!\bwithout )"
_END_OF_LIST = re.compile(
    r"\b(?:then|that|which|to|so|for|before|"
    r"and (?:decide|recommend|write|pick|choose|propose|tell|show|list|summari[sz]e|explain|report|give))\b",
    re.IGNORECASE,
)
_RULE_A = ("shared_state_write", "irreversible_action")
_UNITS = r"(?:lines?|words?|tokens?|bytes?|[kmg]b|days?|weeks?|months?|years?|of|in|from|for|the)\b"


def with_cues(task: Task, cues: Cues) -> tuple[Task, dict[str, Any]]:
    """The task with what its description implies, and those fields. Its parts are read for rule A alone."""
    inferred = _infer(task, cues)
    task = replace(task, **inferred)
    for name in ("subtasks", "domains"):
        parts = []
        for number, part in enumerate(getattr(task, name)):
            found = {key: value for key, value in _infer(part, cues).items() if key in _RULE_A}
            inferred |= {f"{name}.{number}.{key}": value for key, value in found.items()}
            parts.append(replace(part, **found))
        task = replace(task, **{name: tuple(parts)})
    return task, inferred


def _infer(task: Task, cues: Cues) -> dict[str, Any]:
    """Nothing if the task declares any size or nature; and no size if that can be measured."""
    if any(getattr(task, name) is not None for name in SIZES) or any(getattr(task, n) for n in NATURES):
        return {}
    text = task.description[:_READ_CHARACTERS]

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    found: dict[str, Any] = {
        "shared_state_write": says(
            rf"{_NO_VERB}{_any(cues.write_verbs)}[^.;\n]{{0,80}}?{_any(cues.protected_files)}"
        ),
        "irreversible_action": says(_ORDER + _any(cues.irreversible)),
        "clean_room": says(_any(cues.clean_room)),
        "structured_output": says(rf"(?:{_ORDER}|\bwith ){_any(cues.structured)}"),
        "code_review": says(_any(cues.review)),
    }
    if not (task.paths or task.parts):
        files = _count(text, cues.file_nouns)
        items = files or _count(text, cues.item_nouns)
        splits = 2 <= items <= MAX_SUBTASKS and says(_any(cues.independent))
        found |= {"parallel_subtasks": items} if splits else {"file_count": files}
        found["broad_domains"] = _compared_areas(text, cues.comparison)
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
    found = re.search(
        rf"(?:{_ORDER}|\b(?:a|to|by) ){_any(verbs)}((?:[^.;\n]|\.(?=\w))+)", text, re.IGNORECASE
    )
    if not found:
        return 0
    listed = _END_OF_LIST.split(found[1])[0]
    areas = [area for area in re.split(r",|\b(?:and|versus|vs)\b", listed) if area.strip()]
    return len(areas) if len(areas) >= 3 else 0
