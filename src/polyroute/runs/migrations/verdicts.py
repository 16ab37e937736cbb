"""A verdict is stored under a hash of its passages, which a later release picks otherwise.

So an earlier release's verdicts are read from the verifier's answers, and carried by their statements' words.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from polyroute.runs import replies
from polyroute.runs.migrations.folder import OldFolder

_FILE = "carried/verdicts.jsonl"
# In the verifier's prompt: "s3: Hull | 14 (a table row under: Depot | Vans)\n  Judge by: P1"
_STATEMENT = re.compile(r"(?m)^([sh]\d+): (.*?)(?: \((?:a table row under|a heading): .*\))?\n  ")


def carry(folder: OldFolder, exchanges: Iterable[tuple[str, Any]]) -> None:
    """Each exchange is a prompt and its answer. Of two verdicts in one answer, a FAIL stands."""
    found = []
    for prompt, answer in exchanges:
        found += sorted(_given(prompt, answer), key=lambda pair: not pair[1]["passed"])
    if found and not folder.text(_FILE):
        folder.write(_FILE, *found)


def _given(prompt: str, answer: Any) -> Iterator[tuple[str, Any]]:
    texts = dict(_STATEMENT.findall(prompt))
    for item in replies.items(answer.get("text", ""), ["verdict"], cut_off=answer.get("cut_off", False)):
        id, word = str(item.get("id", "")).lower().strip("[] "), str(item["verdict"]).lower().strip(" .*")
        text = texts.get(id) or texts.get(f"s{id}")
        if text and word in ("pass", "passed", "supported", "fail", "failed", "unsupported"):
            keys = ("reason", "correction", "quote", "formula")
            notes = {key: " ".join(replies.strings(item.get(key))) for key in keys}
            yield text, {"passed": word.startswith(("pass", "supported")), **notes}
