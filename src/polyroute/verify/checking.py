"""Checks the citations of any document: by code, and then, if there is one, by the verifier."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from polyroute.evidence import check
from polyroute.evidence.check import LEADS_NOWHERE, Claim, listed
from polyroute.evidence.fetching.library import Library
from polyroute.evidence.quantities import amounts, numbers
from polyroute.runs.requests import RunStatus
from polyroute.verify.result import Verification

if TYPE_CHECKING:
    from polyroute.crew.members import Crew

_FAULTS = ("unsupported", "quote_missing", "number_mismatch", "not_found")


def verify(claims: Sequence[Claim], library: Library, crew: "Crew | None", *, pooled: bool) -> Verification:
    """With `pooled`, the claims of one sentence (`s3.1`, `s3.2`) share the burden of its numbers."""
    checked = _by_code(claims, library, pooled)
    gaps: list[str] = []
    if crew:
        checked, gaps = _by_model(checked, crew, pooled)
    warnings = list(crew.warnings) if crew else []
    statuses = {claim.status for claim in checked}
    warnings += ["it cites nothing, so nothing was checked"] if statuses == {"uncited"} else []
    if lost := [claim.id for claim in checked if claim.status == "uncited" and claim.reason == LEADS_NOWHERE]:
        warnings.append(
            f"a citation mark leads to no link or file, so these were not checked: {', '.join(lost)}"
        )
    status: RunStatus = (
        "failed" if statuses & {*_FAULTS} else "partial" if gaps or "unreachable" in statuses else "ok"
    )
    return Verification(status=status, claims=listed(checked), gaps=tuple(gaps), warnings=tuple(warnings))


def _sentences(claims: Sequence[Claim], pooled: bool) -> list[list[int]]:
    groups = defaultdict(list)
    for number, claim in enumerate(claims):
        groups[claim.id.partition(".")[0] if pooled else str(number)].append(number)
    return list(groups.values())


def _by_code(claims: Sequence[Claim], library: Library, pooled: bool) -> list[Claim]:
    """Page by page, so that memory does not grow with their number."""
    on_page = defaultdict(list)
    for number, claim in enumerate(claims):
        on_page[library.address(claim.url) if claim.url else ""].append(number)
    library.prefetch(on_page)
    checked = list(claims)
    missing: dict[int, list[amounts.Missing]] = {}
    decimal_comma = numbers.uses_decimal_comma(" ".join(claim.text for claim in claims))
    for number in (number for each in on_page.values() for number in each):
        checked[number], support = check.locate(claims[number], library)
        if support:
            missing[number] = amounts.unsupported(
                claims[number].text, check.evidence_in([support]), decimal_comma
            )
            checked[number] = check.faulted(checked[number], check.reversal(claims[number].text, [support]))
    for group in _sentences(claims, pooled):
        read = [number for number in group if number in missing]
        unread = any(checked[number].status == "unreachable" for number in group)
        lacked = [{each.figure for each in missing[number]} for number in read]
        for number in read:
            nowhere = [each for each in missing[number] if all(each.figure in page for page in lacked)]
            fault = check.mismatch(nowhere)
            if fault and unread:
                fault = "unreachable", f"{fault[1]}, and the sentence's other source could not be checked"
            checked[number] = check.faulted(checked[number], fault)
    return checked


def _by_model(claims: list[Claim], crew: "Crew", pooled: bool) -> tuple[list[Claim], list[str]]:
    from polyroute.crew import verdicts

    groups = ([n for n in group if claims[n].status == "unjudged"] for group in _sentences(claims, pooled))
    asked = {f"s{number}": group for number, group in enumerate(groups, start=1) if group}
    questions = [
        verdicts.Question(id, claims[group[0]].text, [claims[n].passage for n in group])
        for id, group in asked.items()
    ]
    judged = verdicts.judge(questions, crew, "verification")
    for id, verdict in judged.verdicts.items():
        for number in asked[id]:
            status: check.ClaimStatus = "supported" if verdict.passed else "unsupported"
            claims[number] = replace(claims[number], status=status, reason=verdict.reason)
    return claims, list(judged.gaps)
