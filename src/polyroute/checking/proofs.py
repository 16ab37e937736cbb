"""One sentence, held against one page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import negation
from polyroute.checking.claims import Claim
from polyroute.checking.outcomes import Finding, outcomes
from polyroute.checking.passages import Passages
from polyroute.checking.reports.naming import name_and_date, place_of
from polyroute.citations import quotations
from polyroute.citations.sentence import Sentence
from polyroute.figures import cells, mentions, words
from polyroute.figures.cells import Heading
from polyroute.figures.mentions import Mention
from polyroute.formats.text import one_line
from polyroute.sources import ranking, tables
from polyroute.sources.index import Index
from polyroute.sources.page import Page
from polyroute.sources.queries.statement import BadQuery

_OF_SECTIONS = re.compile(r"(?i)(?:[\w.-]+ )?(?:section|clause|article|§)(?:\(s\)|s(?=\b))?")
_SECTIONS = re.compile(r"(?:§* ?\d+(?:\.\d+)+(?:[,;&/ ]|and)*)+")


class Cited(Struct, frozen=True):
    """Where a sentence's evidence is to be found. With `quotes` or `units`, it rests on those alone."""

    url: str
    quotes: tuple[str, ...] = ()
    units: Sequence[int] = ()
    known: str = ""
    """What a checked claim on this evidence says, and so whose figures these are."""
    pointed: Sequence[int] = ()
    """The units that the verifier has added."""
    shown: str | None = None
    """What the verifier sees in place of the page."""
    sql: str = ""
    """With it, the sentence rests on this query's result alone."""


class Excerpt(Struct, frozen=True):
    text: str
    """A row stands under its header."""
    locator: str


class Proof(Struct, frozen=True):
    """It holds nothing of the page but excerpts, so that memory does not grow with the number of pages."""

    cited: Cited
    claim: Claim
    """It has a fault only if the page, or one of its own quotes, is not there."""
    title: str = ""
    outcomes: Sequence[Finding] = ()
    """One for each of the sentence's figures."""
    evidence: Sequence[Mention] = ()
    """For its formulas."""
    excerpts: Mapping[int, Excerpt] = {}
    """Of the units that the sentence rests on, and of those that its outcomes name."""
    units: Sequence[int] = ()
    misquoted: Mapping[str, Excerpt] = {}
    """For each quotation that the page lacks, its nearest sentence."""
    opposite: Excerpt | None = None
    overlap: float = 1
    """The share of the sentence's words that its units have."""
    refusal: str = ""
    """Why its query is no evidence."""

    @property
    def is_read(self) -> bool:
        return self.claim.status == "unjudged"


def stated(sentence: Sentence, decimal_comma: bool) -> list[Mention]:
    """A sentence's figures. One that names no time is said of that of the nearest heading that does."""
    text = words.plain(sentence.text)
    above = [cells.heading((each[:200],), decimal_comma) for each in reversed(sentence.context)]
    if sentence.header:
        found = _in_row(text, sentence.header, above, decimal_comma)
    else:
        found = mentions.in_sentence(text, decimal_comma)
    dated = next((each for each in above if each.times), None)
    if not dated or any(each.figure.times for each in found):
        return found
    if dated.labels and {"month", "day"} & dict(dated.times).keys():  # "Minutes of 3 May" dates only itself
        return found
    is_guess = bool(dated.words - words.stems("uncounted"))
    return [each if each.times else replace(each, times=dated.times, is_guess=is_guess) for each in found]


def _in_row(text: str, header: str, above: Sequence[Heading], decimal_comma: bool) -> list[Mention]:
    """A column of section numbers has no figures."""
    row, columns = [], []
    for cell, name in zip(tables.cells_of(text), chain(tables.cells_of(header), repeat("")), strict=False):
        row.append("" if _OF_SECTIONS.fullmatch(name) and _SECTIONS.fullmatch(cell) else cell)
        columns.append(cells.heading((name,), decimal_comma))
    scales = next((each.scales for each in (columns[0], *above) if each.scales), ())
    return list(cells.in_row(row, columns, Heading(scales=scales), decimal_comma))


def origin(page: Page) -> str:
    """The line above a passage that the verifier sees."""
    return f"(From {name_and_date(page)})"


def proof(sentence: Sentence, claimed: Sequence[Mention], cited: Cited, index: Index) -> Proof:
    text, page = sentence.text, index.page
    claim = Claim(sentence.id, text, cited.url, cited.quotes)
    if page.status != "ok":
        lead = "the page is gone" if page.status == "not_found" else "the page could not be checked"
        return Proof(cited, replace(claim, status=page.status, reason=f"{lead}: {page.reason}"))
    if cited.sql:
        return _of_query(sentence, claimed, cited, index)
    quoted = list(cited.units)
    for quote in cited.quotes:
        if not (found := index.find(quote, text)):
            reason = f"not on the page: “{one_line(quote)}”"
            nearest = index.text_of(quotations.nearest(quote, quote, index))
            return Proof(cited, replace(claim, status="quote_missing", reason=reason, found=nearest))
        quoted += found
    return _of_page(sentence, claimed, cited, quoted, index)


def _of_page(
    sentence: Sentence, claimed: Sequence[Mention], cited: Cited, quoted: Sequence[int], index: Index
) -> Proof:
    text, file = sentence.text, place_of(cited.url)
    places = {each: quotations.place_of(each, text, index) for each in sentence.quotations}
    pointed = [*cited.pointed, *_passage_in_link(cited.url, text, index)]
    if cited.pointed or not quoted:
        pointed += _operands_of(sentence.formulas, text, index)
    passages = Passages(f"{text} {sentence.header}", claimed, index, quoted, pointed, f"{cited.known} {file}")
    sections = index.section_numbers(passages.rests_on)
    findings = [
        _as_name(each, own, file, sentence.given, sections)
        for each, own in zip(claimed, outcomes(passages), strict=True)
    ]
    confirming = set() if quoted else _places(each for each in findings if each.grade == "confirmed")
    units = sorted(confirming.union(passages.rests_on, pointed, *filter(None, places.values())))
    claim = Claim(
        sentence.id,
        text,
        cited.url,
        quotes=cited.quotes or tuple(each for each, found in places.items() if found),
        sentences=tuple(index.units[unit] for unit in units),
        passage=index.text_of(index.in_context(units)),
        locator=index.locator(units if quoted else sorted(confirming) or passages.rests_on[:1]),
    )
    shown = {*_places(findings), *(units if sentence.formulas else passages.rests_on[:1])}
    misquoted = (each for each, found in places.items() if found is None)
    opposite = negation.reversed_by(text, passages)
    return Proof(
        cited,
        claim,
        index.page.title,
        findings,
        evidence=passages.mentions(units) if sentence.formulas else (),
        excerpts={unit: _excerpt([unit], index) for unit in shown},
        units=units,
        misquoted={each: _excerpt(quotations.nearest(each, text, index), index) for each in misquoted},
        opposite=None if opposite is None else _excerpt([opposite], index),
        overlap=words.share(passages.said, frozenset().union(*map(passages.words_of, units))),
    )


def _places(findings: Iterable[Finding]) -> set[int]:
    return {each.found.place for each in findings if each.found} - {-1}


def _as_name(claimed: Mention, found: Finding, file: str, question: str, sections: set[str]) -> Finding:
    """Settles the number of the quoted section, or a name like GPL-3 that the file or the question has."""
    if found.is_settled or found.grade == "contradicted":
        return found
    figure, before = claimed.figure, re.search(r"\w+-(?= _ )", claimed.clause)
    name = before[0] + figure.text if before and figure.text[0].isdigit() else figure.text
    if figure.kind == "label" and (name[0].isalpha() or found.grade == "unconfirmed"):
        pattern = re.compile(rf"(?<![^\W_]){re.escape(name)}(?!\.?\d)", re.IGNORECASE)
        if pattern.search(file):
            return Finding("confirmed")
        if pattern.search(question):
            return Finding("own")
    return Finding("own") if "." in figure.text and figure.text in sections else found


def _of_query(sentence: Sentence, claimed: Sequence[Mention], cited: Cited, index: Index) -> Proof:
    from polyroute.checking import queried  # it loads the database

    claim = Claim(sentence.id, sentence.text, cited.url, sql=cited.sql)
    try:
        result = index.database.select(cited.sql, as_evidence=True)
        refusal = queried.refusal(result)
    except BadQuery as error:
        refusal = str(error)
    if refusal:
        refusal = f"the query “{one_line(cited.sql, 80)}” fails: {refusal}"
        findings = [Finding("own" if each.figure.is_own else "absent") for each in claimed]
        return Proof(replace(cited, shown=""), claim, index.page.title, findings, refusal=refusal)
    header, *rows = lines = result.lines
    evidence, page = queried.evidence(result), index.page
    shown = "\n".join([origin(page), *result.about, *result.warnings, f"Query: {result.query.text}", *lines])
    lacking = (each for each in sentence.quotations if not Index("\n".join(rows)).find(each))
    return Proof(
        replace(cited, shown=shown),
        replace(
            claim,
            sql=result.query.text,
            sentences=tuple(rows),
            passage="\n".join(lines),
            reason="; ".join(result.warnings),
        ),
        page.title,
        queried.outcomes(claimed, evidence, result, is_worked=bool(sentence.formulas)),
        evidence=evidence if sentence.formulas else (),
        excerpts={place: Excerpt(f"{header}\n{row}", "") for place, row in enumerate(rows, start=1)},
        misquoted=dict.fromkeys(lacking, Excerpt("", "")),
    )


def with_queries(sentence: Sentence, claimed: Sequence[Mention], cited: Cited, index: Index) -> list[Proof]:
    """One for each of the sentence's queries, and one on the page itself if those leave anything open."""
    found = [proof(sentence, claimed, Cited(cited.url, sql=sql), index) for sql in sentence.queries]
    settled = [any(p.outcomes[n].is_settled for p in found if p.is_read) for n in range(len(claimed))]
    is_whole = found and all(settled) and all(each.is_read and not each.refusal for each in found)
    if is_whole and not (cited.quotes or sentence.quotations or sentence.formulas):
        return found
    return [*(each for each in found if each.is_read), proof(sentence, claimed, cited, index)]


def needed(sentence: Sentence, claimed: Sequence[Mention], found: Sequence[Proof]) -> list[Proof]:
    """Each query counts on the page where it does best. Its text cannot save one that gives nothing."""

    def amounts(each: Proof) -> set[Mention]:
        pairs = zip(claimed, each.outcomes, strict=False)
        return {m for m, own in pairs if own.grade == "confirmed" and own.found and m.figure.is_amount}

    best = []
    for sql in dict.fromkeys(sentence.queries):
        if tried := [each for each in found if each.cited.sql == sql]:
            best.append(max(tried, key=lambda each: (not each.refusal, len(amounts(each)))))
    given = set().union(*map(amounts, best))

    def adds(each: Proof) -> bool:
        own = [other for other in best if other.cited.url == each.cited.url]
        if not own or each.cited.quotes or sentence.quotations:
            return True
        return bool(sentence.formulas or (all(map(amounts, own)) and amounts(each) - given))

    return [*best, *(each for each in found if not each.cited.sql and adds(each))]


def _excerpt(units: Sequence[int], index: Index) -> Excerpt:
    header = [row for unit in units if (grid := index.grid_of(unit)) for row in grid.header_of(unit)]
    return Excerpt("\n".join(index.units[unit] for unit in sorted({*header, *units})), index.locator(units))


def _operands_of(formulas: Iterable[str], text: str, index: Index) -> list[int]:
    """For each figure of the formulas, the unit that has it and is most like the sentence."""
    figures = {term for formula in formulas for term in words.terms(formula[:1000]) if term[0].isdigit()}
    found = []
    for figure in sorted(figures):
        scores = index.ranking.scores([*words.terms(text), *figures], index.ranking.holding_any([figure]))
        found += ranking.highest(scores, 1)
    return found


def _passage_in_link(url: str, text: str, index: Index) -> list[int]:
    """A link may name its passage, as ChatGPT's do: `page#:~:text=first%20words,last%20words`."""
    named = url.partition("#:~:text=")[2].partition("&")[0].split(",")[:4]
    return [unit for part in named if part for unit in index.find(unquote(part).strip("-"), text)[:3]]
