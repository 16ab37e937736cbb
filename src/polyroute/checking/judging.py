"""The verifier's turn. It may fail a sentence, or point to what confirms a figure, which code checks."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import decoy, proofs, rulings, verifier
from polyroute.checking.claims import Claim, VerifierTest
from polyroute.checking.crew import Crew
from polyroute.checking.proofs import Cited
from polyroute.checking.reports.showing import nearest
from polyroute.checking.rulings import Checker, Ruling
from polyroute.checking.verifier import Question, Verdict
from polyroute.formats.text import one_line
from polyroute.sources.index import Index

_SHORT_SOURCE = 8000
_SEARCHED = 2500
FAILED_ITS_TEST = (
    "the verifier passed a statement that was made false to test it, so it vouches for nothing; "
    "name a stronger model in polybrain.models.verifier, then resume"
)


class Judged(Struct, frozen=True):
    rulings: dict[str, Ruling]
    verdicts: dict[str, Verdict]
    """Both by the questions' ids."""
    test: VerifierTest
    gaps: tuple[str, ...]
    """Why some statements have no verdict. A run with one is partial, and a resume asks again."""


def question(id: str, ruling: Ruling, checker: Checker, search: str = "") -> Question:
    """With `search`, it has the passages that the verifier asked for too."""
    sentence, passages, tables = ruling.sentence, [], []
    for proof in (each for each in ruling.proofs if each.is_read):
        if proof.cited.shown is not None:
            passages.append(proof.cited.shown)
            continue
        index, units = checker.index_of(proof.cited.url), [*proof.units, *proof.excerpts]
        queries = [search] if proof.cited.units or proof.cited.quotes else [sentence.text, search]
        passages.append(f"{proofs.origin(index.page)}\n{_passage(index, units, queries)}")
        if ruling.open_figures and not ruling.is_refuted:
            tables += _tables(index, units)
    notes = _notes(ruling)
    basis = "".join(notes) + search
    if sentence.before and not sentence.header:
        notes.append(f"Comes after: {one_line(sentence.before, 300)}")
    if ruling.is_refuted:
        notes.append(f"Code found a fault: {ruling.objection}")
    elif ruling.open_figures:
        notes.append(f"Not confirmed: {', '.join(ruling.open_figures)}")
        notes += [f"For sql: {each}" for each in tables]
    is_marked = ruling.open_figures or ruling.is_refuted or sentence.quotations or sentence.is_assumption
    may_skip = not (is_marked or rulings.has_figures(sentence.text))
    passages = list(dict.fromkeys(filter(None, passages)))
    return Question(id, sentence.text, passages, notes, basis, may_skip=may_skip)


def _notes(ruling: Ruling) -> list[str]:
    """Those that a stored verdict rests on."""
    sentence, notes = ruling.sentence, []
    if sentence.context:
        notes.append(f"Under: {one_line(' > '.join(sentence.context), 300)}")
    if sentence.header:
        notes.append(f"A table row under: {one_line(sentence.header, 300)}")
    notes += [f"Formula: {one_line(each)}" for each in sentence.formulas]
    if sentence.is_assumption:
        notes.append("Assumption.")
    if given := ", ".join(dict.fromkeys(figure for each in ruling.worked for figure in each.given)):
        notes.append(f"Given: {given}")
    return notes


def _tables(index: Index, units: Sequence[int]) -> list[str]:
    """Those that the units are rows of."""
    starts = [index.span_of(unit)[0] for unit in units if index.grid_of(unit)]
    tables = index.database.tables if starts else ()
    return [one_line(str(t), 600) for t in tables if any(t.table.start <= at < t.table.end for at in starts)]


def _passage(index: Index, units: Sequence[int], queries: Sequence[str]) -> str:
    if len(index.page.text) <= _SHORT_SOURCE:
        return index.page.text
    found = [unit for query in queries if query for unit in index.passages(query, _SEARCHED)]
    shown = index.with_tables(index.with_titles([*index.in_context(units), *found]))
    before = "[…]\n" if shown[0] > 0 else ""
    after = "\n[…]" if shown[-1] < len(index.units) - 1 else ""
    return before + index.text_of(shown) + after


def judged(
    asked: Sequence[tuple[Question, Ruling | None]],
    checker: Checker,
    crew: Crew,
    label: str,
    guidance: str = "",
    *,
    tested: bool,
) -> Judged:
    """A question without a ruling rests on no source, and only gets its verdict."""
    questions = [each for each, _ in asked]
    found = {each.id: ruling for each, ruling in asked if ruling}
    test = decoy.made(questions) if tested and any(each.id[0] == "s" for each in questions) else None
    verdicts, gaps = verifier.ask(questions, crew, label, guidance, test)
    result: VerifierTest = None
    if test and (verdict := verdicts.pop(test.id, None)):
        result = "failed" if verdict.passed else "passed"
    searches = {id: verdicts.pop(id).search for id, each in list(verdicts.items()) if each.search}
    again = []
    for each in questions:
        if each.id in searches:
            wider = (
                question(each.id, found[each.id], checker, searches[each.id]) if each.id in found else each
            )
            again.append(replace(wider, is_last=True))
    if again:
        more, further_gaps = verifier.ask(again, crew, f"{label}, more", guidance)
        verdicts, gaps = verdicts | more, tuple(dict.fromkeys([*gaps, *further_gaps]))
    # By page, since only a few are in memory at a time.
    for id in sorted(found.keys() & verdicts.keys(), key=lambda id: [c.url for c in found[id].claims]):
        if not crew.calls.session.stopped() or (verdicts[id].passed and not found[id].open_figures):
            found[id] = _after(found[id], verdicts[id], checker, trusted=result != "failed")
    return Judged(found, verdicts, result, gaps)


def _after(ruling: Ruling, verdict: Verdict, checker: Checker, *, trusted: bool) -> Ruling:
    remark = ""
    if verdict.passed and ruling.open_figures and not ruling.is_refuted:
        ruling, remark = _pointed(ruling, verdict, checker)

    def judge(claim: Claim) -> Claim:
        if not (verdict.passed or verdict.kind == "no_claim"):
            return _failed(claim, verdict)
        if not trusted:
            return claim
        if verdict.kind == "no_claim":
            return Claim(
                claim.id, claim.text, status="uncited", reason="it states nothing", verdict="no_claim"
            )
        if claim.status == "unjudged" and claim.is_confirmed:
            return replace(
                claim, status="supported", reason=_both(verdict.reason, claim.reason), verdict="supported"
            )
        return replace(claim, reason=_both(claim.reason, remark), verdict="supported")

    pairs = zip(ruling.claims, ruling.proofs, strict=True)
    return replace(ruling, claims=[judge(claim) if proof.is_read else claim for claim, proof in pairs])


def _failed(claim: Claim, verdict: Verdict) -> Claim:
    claim = replace(claim, verdict="contradicted" if verdict.kind == "contradicted" else "not_stated")
    if claim.status != "unjudged":
        return claim
    reason = _both(verdict.reason or "the verifier failed it", claim.reason)
    found = "\n".join(nearest(claim.text, claim.sentences, 2)) if claim.verdict == "contradicted" else ""
    return replace(claim, status="unsupported", reason=reason, found=found)


def _both(*reasons: str) -> str:
    return "; ".join(filter(None, reasons))


def _pointed(ruling: Ruling, verdict: Verdict, checker: Checker) -> tuple[Ruling, str]:
    """The ruling with what the verifier pointed to; or the old one, and why that did not help."""
    sentence = ruling.sentence
    formulas = [each.strip().removeprefix("=").strip() for each in verdict.formula.split(";") if each.strip()]
    if not (verdict.quote or formulas or verdict.sql):
        return ruling, "the verifier passed it, but pointed to nothing"
    sources = []
    for cited in (each.cited for each in ruling.proofs):
        index = checker.index_of(cited.url)
        units = [unit for quote in verdict.quote.splitlines() for unit in index.find(quote, sentence.text)]
        sources.append(replace(cited, pointed=units))
    if verdict.quote and not (formulas or verdict.sql) and not any(each.pointed for each in sources):
        return ruling, "the verifier passed it on a quote that is not on the page"
    sentence = replace(sentence, formulas=list(dict.fromkeys([*sentence.formulas, *formulas])))
    again = checker.check(sentence, sources)
    pointer = f"formula ({one_line(verdict.formula, 80)})" if formulas else "quote"
    if verdict.sql and again.open_figures:
        again, gives = _queried(ruling, verdict.sql, sources, checker)
        pointer = f"query ({one_line(verdict.sql, 200)}), which {gives},"
    if again.is_refuted or again.open_figures == ruling.open_figures:
        return ruling, f"the verifier's {pointer} does not give it"
    return again, ""


def _queried(ruling: Ruling, sql: str, sources: Sequence[Cited], checker: Checker) -> tuple[Ruling, str]:
    """The ruling with one more query, and what that gives."""
    sentence, claimed = replace(ruling.sentence, queries=[sql]), checker.stated(ruling.sentence)
    tried = [*sources, *(Cited(url, sql=sql) for url in dict.fromkeys(each.url for each in sources))]
    found = [proofs.proof(sentence, claimed, each, checker.index_of(each.url)) for each in tried]
    own = [each for each in found if each.cited.sql and each.cited.sql != sql]
    query, *others = proofs.needed(sentence, claimed, found)
    gives = query.refusal.partition("” ")[2] or f"gives {one_line('; '.join(query.claim.sentences), 80)}"
    sentence = replace(sentence, queries=[*ruling.sentence.queries, sql])
    return checker.ruling(sentence, claimed, [*own, query, *others]), gives
