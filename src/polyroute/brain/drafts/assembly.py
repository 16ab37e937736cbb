"""The last stage: what stands becomes the brief, with its sources, and each claim gets its final status."""

from collections import defaultdict

from msgspec.structs import replace

from polyroute.brain.blocks import facts, fallen, pruned
from polyroute.brain.commission import Commission
from polyroute.brain.drafts import writing
from polyroute.brain.drafts.judging import NO_VERDICT
from polyroute.brain.findings import CitedPage, Findings, Gap
from polyroute.checking.claims import Claim
from polyroute.checking.judging import FAILED_ITS_TEST
from polyroute.sources.fetching.library import Library


def assemble(findings: Findings, commission: Commission) -> Findings:
    removed = (*findings.removed, *fallen(findings.blocks))
    was_judged = any(
        each.is_cited and each.verdict in ("PASS", "FAIL") for each in (*removed, *findings.statements)
    )
    if facts(findings.blocks):
        findings = replace(findings, blocks=pruned(findings.blocks))
    elif was_judged:
        gap = Gap("unfinished", "no statement passed verification")
        findings = replace(findings, blocks=(), gaps=(*findings.gaps, gap))
    else:
        findings = writing.as_list(findings, "unverified")
        removed = tuple(each for each in removed if each.is_cited and each.reason != NO_VERDICT)
    if findings.verifier_test == "failed":
        commission.warn(FAILED_ITS_TEST)
        gap = Gap("unfinished", "no statement was judged by a verifier that passed its test")
        findings = replace(findings, notes=(*findings.notes, "test_failed"), gaps=(*findings.gaps, gap))
    kept = {(each.text, each.cites, each.formulas) for each in findings.statements}
    once = {(each.text, each.cites, each.formulas): each for each in reversed(removed)}
    findings = replace(findings, removed=tuple(once[key] for key in reversed(once) if key not in kept))
    return replace(findings, claims=_claims(findings), sources=_sources(findings, commission.sources.library))


def _claims(findings: Findings) -> tuple[Claim, ...]:
    """A wrong formula says nothing against the claims that gave its figures."""
    claims = {claim.id: claim for claim in findings.claims}
    judged = dict(claims)
    is_trusted = findings.verifier_test != "failed"
    for statement in (*findings.removed, *findings.statements):
        for id in filter(claims.__contains__, statement.cites):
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


def _sources(findings: Findings, library: Library) -> tuple[CitedPage, ...]:
    urls = {claim.id: claim.url for claim in findings.claims}
    by_page = defaultdict(list)
    for url in dict.fromkeys(urls[id] for each in findings.statements for id in each.cites if id in urls):
        by_page[library.identity(url)].append(url)
    pages = ((tuple(addresses), library.open(addresses[0])[0]) for addresses in by_page.values())
    return tuple(
        CitedPage(addresses, page.title, page.published, page.retrieved) for addresses, page in pages
    )
