"""Whether the brief answers each part of the question, and what researchers reported as not found."""

from collections.abc import Mapping

from msgspec.structs import replace

from polyroute.brain.blocks import pruned
from polyroute.brain.commission import Commission
from polyroute.brain.drafts import source_text
from polyroute.brain.findings import Findings, Gap
from polyroute.checking import verifier
from polyroute.checking.verifier import Question, Verdict
from polyroute.formats.text import one_line


def questions(findings: Findings, revision: str = "") -> list[Question]:
    """A gap that one researcher reports, another may have filled. It is worth no call by itself."""
    brief = source_text.of(pruned(findings.blocks), with_marks=False)
    if not brief:
        return []
    if revision:
        brief += (
            f"\n(Its reader has since asked: {one_line(revision, 1000)}. PASS a part which that takes back.)"
        )
    return [
        Question(
            f"{letter}{number}", text, (), optional=letter == "g", may_skip=False, is_last=True, brief=brief
        )
        for letter, texts in (("q", findings.parts), ("g", findings.reported_gaps))
        for number, text in enumerate(texts, start=1)
    ]


def failed(findings: Findings, verdicts: Mapping[str, Verdict]) -> tuple[tuple[str, str], ...]:
    """Each with the verifier's reason."""
    own = ((part, verdicts.get(f"q{number}")) for number, part in enumerate(findings.parts, start=1))
    return tuple((part, verdict.reason) for part, verdict in own if verdict and not verdict.passed)


def judge(findings: Findings, commission: Commission) -> Findings:
    """The last stage. If the brief is as the verifier first saw it, its verdicts are reused."""
    asked = questions(findings, commission.request.revise)
    verdicts, missing = dict[str, Verdict](), tuple[str, ...]()
    if asked and "unverified" not in findings.notes:
        verdicts, missing = verifier.ask(asked, commission.crew, "parts")
    hint = f"to research what is not answered, ask for it with --from {commission.session.run.id}"
    gaps = [Gap("unfinished", each) for each in missing]
    gaps += [
        Gap("unanswered", f"not answered: {part}", part, resumable=False, hint=hint)
        for part, _ in failed(findings, verdicts)
    ]
    for number, text in enumerate(findings.reported_gaps, start=1):
        if not verdicts.get(f"g{number}", Verdict(False)).passed:
            gaps.append(Gap("unanswered", f"not found: {text}", text, resumable=False))
    return replace(findings, gaps=tuple(dict.fromkeys([*findings.gaps, *gaps])))
