"""What a child's answer is, given how real models write: with reasoning, or before a last tool call."""

import re
from collections.abc import Iterable, Sequence

_TAG = r"(?:think|thinking|reasoning|thought)"
# Matches `Let me recount. </think> ` at the start. A tag in code, in quotes or within a sentence, as in
# `it prints </think> and stops`, is being talked about and ends nothing.
UNOPENED_REASONING = (
    rf"(?s)\A(?>```.*?```|`[^`\n]*`|(?!</?{_TAG}>).|(?<=[a-z,] )</{_TAG}>(?= [a-z]|[,.;)])"
    rf"""|(?<=["'])</{_TAG}>(?=["']))*+</{_TAG}>\s*"""
)
_OPENED_REASONING = re.compile(rf"(?s)\A\s*<({_TAG})>.*?(?:</\1>|\Z)")
# Matches a sentence such as `Now let me read the tests.`
_NARRATION = re.compile(
    r"(?im)(?:^|(?<=[.!?] ))(?:(?:ok(?:ay)?|now|next|first|then|good|great),? )*"
    r"(?:let me|let['’]s|i['’]ll|i will|i need to|i['’]m going to|i am going to)\b.*?(?:[.!?:](?= |$)|$)"
)
_POINTS_BACK = re.compile(r"(?i)\b(above|earlier|previous (message|reply|answer)|already (given|provided))\b")
_SHORTEST_REPORT = 60
_LONGEST_SIGN_OFF = 300


def without_reasoning(text: str) -> str:
    return re.sub(UNOPENED_REASONING, "", _OPENED_REASONING.sub("", text)).strip()


def of_messages(texts: Iterable[str]) -> str:
    """From all that the model wrote in its turn."""
    said = [without_reasoning(text) for text in texts]
    return whole(said[:-1], said[-1]) if said else ""


def whole(earlier: Sequence[str], last: str) -> str:
    """The last message, after those earlier ones that hold the report which it only closes."""
    if not last or _is_data(last):
        return last
    points_back = len(last) <= _LONGEST_SIGN_OFF and bool(_POINTS_BACK.search(last))
    sizes = {text: len(_NARRATION.sub("", text).strip()) for text in earlier if text not in last}
    # A last message that does not point back closes only what is twice as long.
    needed = max(_SHORTEST_REPORT, len(last) if points_back else 2 * len(last))
    reports = [text for text, size in sizes.items() if size >= needed]
    if points_back and not reports:
        reports = [text for text, size in sizes.items() if size][-1:]
    if last.startswith("BLOCKED"):
        return "\n\n".join([last, *reports])
    if reports and _is_data(reports[-1]) and points_back:
        return reports[-1]
    return "\n\n".join([*reports, last])


def _is_data(text: str) -> bool:
    return bool(re.match(r'\{\s*["}]|\[\s*[]["{]|```json', text))
