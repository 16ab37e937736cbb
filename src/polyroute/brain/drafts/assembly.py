"""What stands becomes the brief, with its sources, and each claim gets its final status."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.brain.blocks import Statement, facts, fallen, pruned
from polyroute.brain.commission import Commission
from polyroute.brain.drafts import writing
from polyroute.brain.drafts.judging import NO_VERDICT
from polyroute.brain.findings import CitedPage, Findings, Gap
from polyroute.brain.sources import GivenSources
from polyroute.checking.claims import Claim
from polyroute.checking.judging import FAILED_ITS_TEST


def assemble(findings: Findings, commission: Commission) -> Findings:
    removed = (*findings.removed, *fallen(findings.blocks))
    was_judged = any(
        each.is_cited and each.verdict in ("PASS", "FAIL") for each in (*removed, *findings.statements)
    )
    if facts(findings.blocks):
        findings = replace(findings, blocks=pruned(findings.blocks))
    elif was_judged:
        gap = Gap("unfinished", "no statement passed verification")
        findings = replace(findings.with_gaps(gap), blocks=())
    else:
        findings = writing.as_list(findings, "unverified")
        removed = tuple(each for each in removed if each.is_cited and each.reason != NO_VERDICT)
    if findings.verifier_test == "failed":
        commission.warn(FAILED_ITS_TEST)
        gap = Gap("unfinished", "no statement was judged by a verifier that passed its test")
        findings = replace(findings.with_gaps(gap), notes=(*findings.notes, "test_failed"))
    findings = replace(findings, removed=_gone(removed, findings.statements))
    return replace(findings, claims=_claims(findings), sources=_sources(findings, commission.sources))


def _gone(removed: Sequence[Statement], kept: Sequence[Statement]) -> tuple[Statement, ...]:
    """Each once, with the reason for which it first fell, and none that a repair brought back."""
    known = {(each.text, each.cites, each.formulas) for each in kept}
    once = {(each.text, each.cites, each.formulas): each for each in reversed(removed)}
    return tuple(once[key] for key in reversed(once) if key not in known)


def _claims(findings: Findings) -> tuple[Claim, ...]:
    """A wrong formula says nothing against the claims that gave its figures."""
    claims = {claim.id: claim for claim in findings.claims}
    judged = dict(claims)
    is_trusted = findings.verifier_test != "failed"
    for statement in (*findings.removed, *findings.statements):
        for id in claims.keys() & statement.cites:
            claim = claims[id]
            if statement.verdict == "PASS" and is_trusted:
                status = "supported" if claim.is_confirmed else claim.status
                judged[id] = replace(claim, status=status, verdict="supported")
            elif statement.verdict == "PASS":
                judged[id] = claim
            elif statement.verdict == "FAIL" and statement.kind == "fact":
                verdict = "contradicted" if statement.is_contradicted else "not_stated"
                judged[id] = replace(claim, status="unsupported", reason=statement.reason, verdict=verdict)
    return tuple(judged.values())


def _sources(findings: Findings, sources: GivenSources) -> tuple[CitedPage, ...]:
    urls = {claim.id: claim.url for claim in findings.claims}
    by_page = defaultdict(list)
    for url in dict.fromkeys(urls[id] for each in findings.statements for id in each.cites if id in urls):
        by_page[sources.library.identity(url)].append(url)
    pages = ((tuple(own), sources.page(own[0])) for own in by_page.values())
    return tuple(CitedPage(own, page.title, page.published, page.retrieved) for own, page in pages)
