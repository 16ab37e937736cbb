"""The synthesizer's Markdown, taken apart into statements that can be checked and removed one by one."""

import re
from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct, field

from polyroute.evidence.document import CLOSE, MARK, OPEN, SOURCES_TITLE, cited_sentences

_HEADING = re.compile(r"\s{0,3}(#{1,6})\s+(.*?)[\s#]*$")
_ITEM = re.compile(r"(\s*(?:[-*+•]|\d{1,3}[.)])\s+)(.*)")
_RULE = re.compile(r"[\s|:=*_-]+")
_BRACKETS = re.compile(
    r"(?:<sup>)?[\[(（【{]{1,2}\^?([^\[\]()（）【】{}\n]{1,400})[\])）】}]{1,2}(?:\([^\s()]*\))?(?:</sup>)?"
)
_FILLER = re.compile(r"\b(?:and|see|sources?|claims?|refs?|cite|computed)\b|[\s,;:^、，&-]", re.IGNORECASE)


class Statement(Struct):
    id: str
    text: str
    cites: list[str]
    context: str = ""
    """For a table row, the header."""
    verdict: Literal["", "PASS", "FAIL", "REMOVED"] = ""
    """`REMOVED` is by code, or for want of a verdict."""
    reason: str = ""
    corrected_from: str = ""


class Block(Struct):
    kind: Literal["heading", "paragraph", "item", "header", "row"]
    lead: str = ""
    """A heading's hashes or an item's bullet."""
    text: str = ""
    statements: list[Statement] = field(default_factory=list)


def parse(markdown: str, ids: Collection[str]) -> list[Block]:
    """`ids` are all claim and builder ids of the run, those that failed too."""
    blocks = list(_blocks(markdown))
    for block in blocks:
        marked, cited = _marked(block.text, ids)
        if block.kind in ("heading", "header"):
            block.text = MARK.sub("", marked).strip()
            continue
        carried = ""
        for text, numbers in cited_sentences(marked, whole=block.kind == "row"):
            if block.kind == "item" and not numbers:  # an item's citation covers what leads up to it
                carried += f"{text} "
                continue
            cites = list(dict.fromkeys(id for number in numbers for id in cited[number]))
            block.statements.append(Statement("", carried + text, cites))
            carried = ""
        block.statements += [Statement("", carried.strip(), [])] if carried else []
    header = ""
    for block in blocks:
        header = block.text if block.kind == "header" else header if block.kind == "row" else ""
        for statement in block.statements:
            statement.context = header
    return blocks


def without_citations(text: str, ids: Collection[str]) -> str:
    return " ".join(MARK.sub("", _marked(text, ids)[0]).split())


def _blocks(markdown: str) -> Iterator[Block]:
    markdown = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", markdown)
    lines = re.sub(f"[{OPEN}{CLOSE}]", "", markdown).splitlines()
    current: Block | None = None
    in_sources = in_table = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        line = re.sub(r"^\s*(?:>\s?)+", "", line)
        heading, item = _HEADING.match(line), _ITEM.match(line)
        title = heading[2] if heading else line
        starts_table = "|" in line and "|" in following and bool(_RULE.fullmatch(following))
        in_table = "|" in line and (in_table or starts_table)
        if heading or SOURCES_TITLE.fullmatch(title.strip("*_ ")):
            # The model's own list of sources is dropped; code writes the real one.
            in_sources = bool(SOURCES_TITLE.fullmatch(title.strip("*_ "))) and "note" not in title.lower()
        if (
            in_sources
            or not line.strip()
            or _RULE.fullmatch(line)
            or line.lstrip().startswith(("```", "~~~"))
        ):
            current = None
        elif heading:
            current = None
            yield Block("heading", heading[1], heading[2])
        elif in_table:
            current = None
            cells = re.sub(r"^\s*\||\|\s*$", "", line).split("|")
            after = (
                cells.pop()
                if len(cells) > 1 and line.rstrip()[-1] in "])" and line.lstrip()[0] == "|"
                else ""
            )
            yield Block("header" if starts_table else "row", "", " | ".join(map(str.strip, cells)) + after)
        elif item or current is None:
            current = (
                Block("item", item[1].replace("•", "-"), item[2]) if item else Block("paragraph", "", line)
            )
            yield current
        else:
            current.text += f" {line.strip()}"


def _marked(text: str, ids: Collection[str]) -> tuple[str, list[list[str]]]:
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
        found = list(reference.finditer(group[1]))
        square = group[0][0] not in "(（"
        if not square:  # "(size)" is prose, even where a task has that id
            found = [each for each in found if each[2]]
        if found and not _FILLER.sub("", reference.sub("", group[1])):
            return mark(found)
        looks_cited = square and re.fullmatch(r"(?:(?:[A-Za-z][\w-]*\.)?\d{1,3}[\s,;-]*)+", group[1])
        return mark([]) if looks_cited else group[0]

    text = _BRACKETS.sub(bracket, text)
    text = re.sub(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)", r"\1", text)
    text = re.sub(r"\s*\(?<?https?://[^\s<>()]*[^\s<>().,;:!?]>?\)?", "", text)
    return reference.sub(
        lambda each: mark([each]) if each[0].lower() in ids and each[2] else each[0], text
    ), cited
