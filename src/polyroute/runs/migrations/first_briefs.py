"""The findings of a brief by 0.1.0, which kept them only as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from polyroute.runs.migrations.folder import OldFolder
from polyroute.sources.fetching.addresses import canonical, is_url

# In the brief, "It grew [1][2][computed: t3]."; in verification.md,
# "- **PASS** s1: It grew. (cites t1.1, t3)"
_MARKS = re.compile(r" ?(?:\[(?:\d+|computed: [\w-]+)\])+([.!?。！？]?)")
_KEPT = re.compile(r"(?m)^- \*\*(?:PASS|NOT JUDGED)\*\* .* \(cites ([^()]*)\)$")
_LINE = re.compile(
    r"(?P<hashes>#+) (?P<title>.*)|\| (?P<row>.*) \||(?P<lead> *(?:[-*+]|\d+[.)]) +)?(?P<text>.+)"
)
_NOTES = {"> No synthesis could": "unwritten", "> No model verified": "unverified"}


def planned_tasks(folder: OldFolder) -> list[Any]:
    """Those of researchers and builders. A person may have edited the file."""
    plan = folder.read("orchestrator.json")
    tasks = plan.get("tasks", []) if isinstance(plan, dict) else []
    return [task for task in tasks if task.get("role") in ("researcher", "builder") and "id" in task]


def findings(folder: OldFolder) -> dict[str, Any]:
    request, brief = folder.record["request"], folder.record["result"]
    copies = filter(None, map(folder.read, sorted(folder.path.glob("pages/*.json"))))
    pages = {canonical(page["url"]): page for page in copies}
    body = re.sub(r"\A> No (?:synthesis|model) .*\n", "", brief["text"])
    body = f"\n{body}".rsplit("\n## Sources\n", 1)[0]
    body = body.rsplit("\n## Gaps\n", 1)[0] if brief["gaps"] else body
    cited = [ids.split(", ") for ids in _KEPT.findall(folder.text("verification.md"))]
    is_whole = len(cited) == len(_MARKS.findall(body))
    urls = {claim["id"]: claim["url"] for claim in brief["claims"]}
    used = dict.fromkeys(urls[id] for ids in cited for id in ids if id in urls)
    given = {*map(canonical, request["sources"])}
    return {
        "objective": request["objective"],
        "given": [url for url in pages if not is_url(url) or url in given],
        "rounds": 1,
        "work": [{"task": task} for task in planned_tasks(folder)],
        "claims": [claim | {"passage": _passage(claim, pages)} for claim in brief["claims"]],
        "blocks": list(_blocks(body, iter(cited))) if is_whole else [],
        "sources": [_source(url, pages.get(canonical(url), {})) for url in used],
        "notes": [note for start, note in _NOTES.items() if brief["text"].startswith(start)],
        "gaps": list(map(_gap, brief["gaps"])),
        "error": brief["error"] or (None if is_whole else "its verification.md is missing or damaged"),
    }


def _source(url: str, page: Any) -> dict[str, Any]:
    known = {key: page[key] for key in ("title", "published", "retrieved") if key in page}
    return {"addresses": [url], **known}


def _passage(claim: Any, pages: dict[str, Any]) -> str:
    """The lines that hold its sentences, each row under the first of its table."""
    kept, header = [], ""
    for line in pages.get(canonical(claim["url"]), {}).get("text", "").split("\n"):
        header = (header or line) if " | " in line else ""
        if held := [sentence for sentence in claim["sentences"] if sentence in line]:
            kept.append(header)
            kept += [line] if len(line) < 1000 else held
    return "\n".join(dict.fromkeys(filter(None, kept)))


def _gap(message: str) -> dict[str, str]:
    if found := re.match(r"the (?:source|file) (.*?) was not read: ", message):
        return {"kind": "unread", "message": message, "subject": found[1]}
    if found := re.match(r"(?s)task \S+ \((.*?)\) (?:failed|was|found)", message):
        return {"kind": "unanswered", "message": message, "subject": found[1]}
    return {"kind": "unfinished", "message": message}


def _blocks(body: str, cited: Iterator[list[str]]) -> Iterator[dict[str, Any]]:
    """Each block was written on one line. Whatever has no mark is a title."""
    indents: list[int] = []
    header = ""
    for line in filter(None, map(_LINE.fullmatch, body.split("\n"))):
        if re.fullmatch(r"(\| --- )+\|", line[0]):
            continue
        *pieces, rest = _MARKS.split(line["title"] or line["row"] or line["text"])
        statements: list[dict[str, Any]] = [
            {"text": (text + stop).strip(), "cites": next(cited), "header": header if line["row"] else ""}
            for text, stop in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        block: dict[str, Any] = {"kind": "paragraph"}
        if line["lead"]:
            indent = len(line[0]) - len(line[0].lstrip())
            indents = [*(each for each in indents if each < indent), indent]
            block = {"kind": "item", "level": len(indents), "numbered": line["lead"].strip()[0].isdigit()}
        else:
            indents = []
        if line["hashes"]:
            block = {"kind": "heading", "level": len(line["hashes"])}
        elif line["row"] and statements:
            block = {"kind": "row"}
        elif line["row"]:
            block, header = {"kind": "header"}, rest
        yield block | {"statements": statements or [{"text": rest, "kind": "title"}]}
