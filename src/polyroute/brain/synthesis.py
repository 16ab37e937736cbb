"""Synthesis and verification: from checked claims to the statements that may stand in the brief."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.brain import citations, draft, titles
from polyroute.brain.draft import Block, Statement
from polyroute.brain.plan import Plan
from polyroute.brain.research import Work
from polyroute.crew import verdicts
from polyroute.crew.members import Crew
from polyroute.evidence import check
from polyroute.evidence.check import Claim, Support
from polyroute.evidence.fetching.library import Library
from polyroute.evidence.index import Index
from polyroute.evidence.quantities import numbers
from polyroute.evidence.quantities.amounts import with_column_units


class Synthesis:
    def __init__(self, plan: Plan, work: Sequence[Work], library: Library) -> None:
        self._plan, self._work = plan, work
        self._claims = {claim.id: claim for each in work for claim in each.claims}
        self._supports = {
            claim.id: check.support_of(claim, library) for each in work for claim in each.passed
        }
        self._passages = {claim.id: claim.passage for each in work for claim in each.passed}
        for each in work:
            if each.computed:
                index = Index(each.computed)
                self._supports[each.task.id] = Support(index, range(len(index.units)))
                self._passages[each.task.id] = each.computed
        self._ids = {*self._claims, *self._supports}
        self._decimal_comma = False
        self.blocks: list[Block] = []
        self.removed: list[Statement] = []
        self.notes: list[str] = []
        """What a reader must know about how the brief came about."""
        self.gaps: list[str] = []

    @property
    def statements(self) -> list[Statement]:
        return [statement for block in self.blocks for statement in block.statements]

    def write(self, crew: Crew, style: str) -> None:
        example = next(iter(self._passages))
        gaps = [f"- {each.task.goal}" for each in self._work if not each.output]
        parts = [
            f"Objective:\n{self._plan.objective}",
            "Checked claims:\n" + "\n".join(each.output for each in self._work if each.output),
            "Nothing was found on these, so say nothing about them:\n" + "\n".join(gaps) if gaps else "",
            self._plan.guidance("synthesizer"),
            f"Style: {style}" if style else "",
            "Write the brief in Markdown. End each sentence, list item and table row with the ids of the "
            f"claims that it rests on, as in [{example}]. A program removes whatever cites nothing, and "
            "lists the sources. Never use an id as a word of the sentence.",
        ]
        answer = crew.ask(
            "synthesizer",
            "synthesis",
            "\n\n".join(filter(None, parts)),
            lambda reply: (
                None
                if _standing(self._checked(reply.text, reply.status == "cut_off"))
                else f"no sentence both cites a claim, as in [{example}], and keeps to its figures"
            ),
            after=[each.task.id for each in self._work],
        )
        self.blocks = self._checked(answer.text, answer.cut_off)
        if answer.error:
            self.gaps.append(f"the synthesis failed: {answer.error}")
            self._list_claims("No synthesis could be used, so this is the list of checked claims.")
        elif answer.cut_off:
            self.gaps.append("the synthesis was cut off, so the brief may be incomplete")

    def verify(self, crew: Crew) -> None:
        asked = _standing(self.blocks)
        headings = titles.assertions(self.blocks)
        questions = [*self._questions(asked), *titles.questions(headings, self.blocks, self._passages)]
        judged = verdicts.judge(questions, crew, "verification", self._plan.guidance("verifier"))
        for id, heading in headings.items():
            if (verdict := judged.verdicts.get(id)) and not verdict.passed:
                titles.remove(heading, verdict.reason or "the verifier failed this heading")
        self.gaps += judged.gaps
        for statement in asked:
            self._settle(statement, judged.verdicts.get(statement.id))
        failed = [(each, judged.verdicts[each.id].correction) for each in asked if each.verdict == "FAIL"]
        self._correct(failed, crew)
        if not judged.verdicts:
            self.notes.clear()
            self._list_claims(
                "No model verified this. It lists the claims whose quotes and numbers code has checked."
            )
        elif not _standing(self.blocks):
            self.gaps.append("no statement passed verification")
        self._drop_removed()

    def _correct(self, failed: Sequence[tuple[Statement, str]], crew: Crew) -> None:
        """A correction replaces its statement only if it passes both checks itself."""
        pairs = [
            (statement, replace(statement, text=text, verdict="", reason="", corrected_from=statement.text))
            for statement, offered in failed
            if (text := citations.without_citations(offered, self._ids))
        ]
        for _, correction in pairs:
            self._code_check(correction)
        judged = verdicts.judge(
            self._questions([new for _, new in pairs if not new.verdict]), crew, "corrections"
        )
        self.gaps += [f"corrections were not verified: {gap}" for gap in judged.gaps]
        for statement, correction in pairs:
            if not correction.verdict:
                self._settle(correction, judged.verdicts.get(correction.id))
            self.removed.append(replace(statement) if correction.verdict == "PASS" else correction)
            if correction.verdict == "PASS":
                statement.corrected_from, statement.text = statement.text, correction.text
                statement.verdict, statement.reason = "PASS", correction.reason

    def claims(self) -> list[Claim]:
        """Every claim of the run, with what became of it."""
        judged = dict(self._claims)
        for statement in (*self.removed, *self.statements):
            for id in filter(judged.__contains__, statement.cites):
                if statement.verdict == "PASS":
                    judged[id] = replace(self._claims[id], status="supported")
                elif statement.verdict == "FAIL":
                    judged[id] = replace(self._claims[id], status="unsupported", reason=statement.reason)
        return list(judged.values())

    def _checked(self, markdown: str, cut_off: bool) -> list[Block]:
        blocks = draft.parse(markdown, self._ids)
        self._decimal_comma = numbers.uses_decimal_comma(" ".join(_texts(blocks)))
        for block in blocks:
            for statement in block.statements:
                self._code_check(statement)
        titles.check_figures(blocks, list(self._supports.values()), self._plan.objective)
        last = blocks[-1].statements if blocks and cut_off else []
        if last and not re.search(r"[.!?。|]\s*$", markdown):
            last[-1].verdict, last[-1].reason = "REMOVED", "it was cut off"
        for number, statement in enumerate(_standing(blocks), start=1):
            statement.id = f"s{number}"
        return blocks

    def _code_check(self, statement: Statement) -> None:
        cited, statement.cites = statement.cites, [id for id in statement.cites if id in self._supports]
        stated = with_column_units(statement.context, statement.text)
        if not statement.cites:
            statement.verdict = "REMOVED"
            statement.reason = (
                f"it cites nothing that passed ({', '.join(cited)})" if cited else "it cites nothing"
            )
        elif found := check.fault(
            stated, [self._supports[id] for id in statement.cites], self._decimal_comma
        ):
            statement.verdict, statement.reason = "REMOVED", found[1]

    def _questions(self, statements: Sequence[Statement]) -> list[verdicts.Question]:
        return [
            verdicts.Question(
                each.id,
                each.text,
                list(dict.fromkeys(self._passages[id] for id in each.cites)),
                [f"A table row under: {each.context}"] if each.context else [],
            )
            for each in statements
        ]

    def _settle(self, statement: Statement, verdict: verdicts.Verdict | None) -> None:
        if verdict is None:
            statement.verdict, statement.reason = "REMOVED", "it got no verdict"
        else:
            statement.verdict = "PASS" if verdict.passed else "FAIL"
            statement.reason = verdict.reason or ("" if verdict.passed else "the verifier failed it")

    def _list_claims(self, note: str) -> None:
        judged = [each for each in self.statements if each.verdict]
        self.notes.append(note)
        passed = [claim for each in self._work for claim in each.passed]
        self.blocks = [
            Block(
                "item",
                "- ",
                statements=[
                    Statement(f"s{n}", citations.without_citations(claim.text, self._ids), [claim.id])
                ],
            )
            for n, claim in enumerate(passed, start=1)
        ]
        listed = set(_texts(self.blocks))
        self.removed += [each for each in judged if each.text not in listed]

    def _drop_removed(self) -> None:
        for block in self.blocks:
            self.removed += [each for each in block.statements if each.verdict in ("FAIL", "REMOVED")]
            block.statements = [each for each in block.statements if each.verdict in ("PASS", "")]
        self.blocks = draft.without_empty(self.blocks)


def _texts(blocks: Sequence[Block]) -> list[str]:
    return [each.text for block in blocks for each in block.statements]


def _standing(blocks: Sequence[Block]) -> list[Statement]:
    return [each for block in blocks for each in block.statements if each.verdict in ("", "PASS")]
