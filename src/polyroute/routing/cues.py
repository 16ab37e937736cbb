"""Infers a task's size and nature from a bare description. It is a heuristic, and mostly for English."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace

from polyroute.routing import orders
from polyroute.routing.orders import READ_CHARACTERS, any_of
from polyroute.routing.task import MAX_SUBTASKS, NATURES, PARTS, RULE_A, SIZES, Task
from polyroute.settings import Cues

Reach = Literal["all", "rule_a", "nothing"]

_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: value for value, word in enumerate(_NUMBER_WORDS.split(), start=2)}
_CLAUSE = r"(?:^|[.;:,!\n]|\b(?:and|then|please|now|just|you to|(?:can|could|would|will) you)\b)\s*"
# In "compare a, b and c, then decide", the list ends before "then".
_END_OF_LIST = re.compile(
    r"\b(?:then|that|which|to|so|for|before|"
    r"and (?:decide|recommend|write|pick|choose|propose|tell|show|list|summari[sz]e|explain|report|give))\b",
    re.IGNORECASE,
)
_UNITS = r"(?:lines?|words?|tokens?|bytes?|[kmg]b|days?|weeks?|months?|years?|of|in|from|for|the)\b"
_VOLUME = re.compile(
    r"\b(\d{1,4}(?:\.\d+)?) ?([mg])b (?:of |\w* ?(?:logs?|dump|export|file)\b)", re.IGNORECASE
)
_A_WHOLE_CODEBASE = 500_000  # tokens


def with_cues(task: Task, cues: Cues, reach: Reach) -> tuple[Task, dict[str, Any]]:
    """The task with what its description implies, and those fields. Its parts are read for rule A alone."""
    if task.only_asks:
        reach = "nothing"
    reads = reach != "nothing" and not _sets_rule_a(task)
    inferred = _rule_a(task, cues) if reads else {}
    if reach == "all":
        inferred |= _size_and_nature(task, cues)
    task = _settled(task, inferred)
    for name in PARTS:
        parts = []
        for number, part in enumerate(getattr(task, name)):
            found = _rule_a(part, cues) if reads and not _sets_rule_a(part) else {}
            inferred |= {f"{name}.{number}.{key}": value for key, value in found.items()}
            parts.append(_settled(part, found))
        task = replace(task, **{name: tuple(parts)})
    return task, inferred


def with_orders(task: Task, cues: Cues) -> Task:
    """With `write_allowed` wherever a description orders a change. A "no" stays, and holds for the parts."""
    if task.write_allowed is False or task.only_asks:
        return task
    parts = {name: tuple(with_orders(part, cues) for part in getattr(task, name)) for name in PARTS}
    is_order = task.shared_state_write or orders.changes_files(task.description, cues)
    return replace(task, write_allowed=True if is_order else task.write_allowed, **parts)


def _sets_rule_a(task: Task) -> bool:
    return any(getattr(task, name) is not None for name in RULE_A)


def _settled(task: Task, found: dict[str, Any]) -> Task:
    return replace(task, **{name: bool(getattr(task, name)) for name in RULE_A} | found)


def _rule_a(task: Task, cues: Cues) -> dict[str, Any]:
    text = task.description[:READ_CHARACTERS]
    found = {}
    if text and orders.writes_shared_state(text, cues):
        found["shared_state_write"] = True
    if text and orders.is_irreversible(text, cues):
        found["irreversible_action"] = True
    return found


def _size_and_nature(task: Task, cues: Cues) -> dict[str, Any]:
    """Nothing if the task declares any size or nature; and no size if that can be measured."""
    if any(getattr(task, name) is not None for name in SIZES) or any(getattr(task, n) for n in NATURES):
        return {}
    text = task.description[:READ_CHARACTERS]
    found: dict[str, Any] = {
        "clean_room": _says(text, any_of(cues.clean_room)),
        "structured_output": _says(text, rf"(?:{_CLAUSE}|\bwith ){any_of(cues.structured)}"),
        "code_review": _says(text, any_of(cues.review)) and not task.worktree,
    }
    if not (task.paths or task.parts):
        files = _count(text, cues.file_nouns)
        found |= _size(text, files, cues)
        if len(text) < 80 and not (files or task.schema or task.profile or task.toolsets is not None):
            goes_on = _says(text, r" and (?:then|fix|add)")
            found["single_tool_call"] = _says(text, rf"^\s*{any_of(cues.tiny)}") and not goes_on
    if task.task_type is None and not found.get("single_tool_call"):
        if found["code_review"] or _says(text, any_of(cues.code)):
            found["task_type"] = "code"
        elif _says(text, any_of(cues.research)):
            found["task_type"] = "research"
    return {name: value for name, value in found.items() if value and getattr(task, name) is None}


def _says(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def _size(text: str, files: int, cues: Cues) -> dict[str, int]:
    found = {}
    items = files or _count(text, cues.item_nouns)
    if 2 <= items <= MAX_SUBTASKS and _says(text, any_of(cues.independent)):
        found["parallel_subtasks"] = items
    elif not orders.changes_files(text, cues):  # an edit takes its files one by one
        whole = _A_WHOLE_CODEBASE if _says(text, any_of(cues.whole_codebase)) else 0
        found = {"file_count": files, "estimated_tokens": _volume(text) or whole}
    return found | {"broad_domains": _compared_areas(text, cues.comparison)}


def _volume(text: str) -> int:
    """The tokens in "2GB of logs", if that is more than a specialist could take."""
    found = _VOLUME.search(text)
    if not found:
        return 0
    tokens = int(float(found[1]) * (1e9 if found[2] in "gG" else 1e6) / 4)
    return tokens if tokens >= _A_WHOLE_CODEBASE else 0


def _count(text: str, nouns: Sequence[str]) -> int:
    """The largest number of such things that the text names. A year is none."""
    number = rf"(?<![\w.,-])(\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}|(?a:{'|'.join(_NUMBERS)}))"
    pattern = rf"{number}\s+(?:(?!{_UNITS})[\w.-]+\s+){{0,2}}?{any_of(nouns)}"
    words = (word.lower().replace(",", "") for word in re.findall(pattern, text, re.IGNORECASE))
    counts = (_NUMBERS.get(word) or int(word) for word in words)
    return max((count for count in counts if not 1900 <= count <= 2100), default=0)


def _compared_areas(text: str, verbs: Sequence[str]) -> int:
    """Three or more things compared are areas; two are an ordinary comparison for one specialist."""
    found = re.search(
        rf"(?:{_CLAUSE}|\b(?:a|to|by) ){any_of(verbs)}((?:[^.;\n]|\.(?=\w))+)", text, re.IGNORECASE
    )
    if not found:
        return 0
    listed = _END_OF_LIST.split(found[1])[0]
    areas = [area for area in re.split(r",|\b(?:and|versus|vs)\b", listed) if area.strip()]
    names = all(len(area.split()) == 1 for area in areas)  # "orjson, ujson and msgspec" are no areas
    decides = _says(text, r"\b(?:decide|policy|plan|strategy|roadmap)\b")
    return len(areas) if len(areas) >= 3 and (decides or not names) else 0
