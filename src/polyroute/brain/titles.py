"""Headings, labels and table headers need no citation, so they must not bring in facts of their own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile

from polyroute.brain.draft import Block, Statement
from polyroute.crew.verdicts import Question
from polyroute.evidence import check, words
from polyroute.evidence.check import Support
from polyroute.evidence.quantities import amounts, numbers

_MOST_PASSAGES = 8


def remove(title: Block, reason: str) -> None:
    title.kind = "paragraph"
    title.statements = [Statement("", title.text, [], verdict="REMOVED", reason=reason)]


def check_figures(blocks: Sequence[Block], supports: Sequence[Support], objective: str) -> None:
    """Take out each title with a figure that neither the evidence nor the objective gives."""

    def is_sound(text: str) -> bool:
        figures = set(map(amounts.written, numbers.figures(text)))
        if not figures:
            return True
        evidence = [*check.evidence_in(supports), amounts.Evidence(numbers.read(objective, False))]
        return figures.isdisjoint(each.figure for each in amounts.unsupported(text, evidence))

    for block in blocks:
        if block.kind == "header":
            block.text = " | ".join(cell if is_sound(cell) else "…" for cell in block.text.split(" | "))
        elif block.is_title and not is_sound(block.text):
            remove(block, "the heading has a figure that no claim gives")


def assertions(blocks: Sequence[Block]) -> dict[str, Block]:
    """The headings and labels that are long enough to state something, by their id for the verifier."""
    long = (b for b in blocks if b.kind in ("heading", "label") and len(words.tokens(b.text)) >= 2)
    return {f"h{number}": block for number, block in enumerate(long, start=1)}


def questions(
    headings: Mapping[str, Block], blocks: Sequence[Block], passages: Mapping[str, str]
) -> Iterator[Question]:
    """Each is judged by the passages that its section cites. Only an outright FAIL removes it."""
    for id, heading in headings.items():
        start = next(place for place, block in enumerate(blocks) if block is heading) + 1
        section = takewhile(partial(_is_under, heading), blocks[start:])
        cited = [id for block in section for each in block.statements for id in each.cites] or list(passages)
        text = f"{heading.text} (a heading: PASS if it only names a topic)"
        yield Question(id, text, list(dict.fromkeys(passages[id] for id in cited))[:_MOST_PASSAGES])


def _is_under(heading: Block, block: Block) -> bool:
    if heading.kind == "label":
        return block.is_within(heading)
    return block.kind != "heading" or len(block.lead) > len(heading.lead)
