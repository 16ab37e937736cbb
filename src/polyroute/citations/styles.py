"""The styles of citation that stand in plain text: one pattern and one resolver for each."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from polyroute.citations import author_year, bare_numbers, spellings
from polyroute.citations.limits import CitationCount
from polyroute.citations.marks import ASSUMPTION, CLOSE, OPEN
from polyroute.citations.references import Citation, References
from polyroute.citations.spellings import EXPONENT_BASE, KEY, LOWERED, RAISED_DIGITS

_WORD = r"(?:(?:sources?|refs?|references?|cite|citations?|web|doc|来源)[.:：]? ?|#)?"
_NUMBERS = rf"\d{{1,5}}(?:\s?(?:[,;，、；–—~-]|, and|and|&)\s?{_WORD}\d{{1,5}}){{0,100}}"
# [1], [1, 3-5], 【1，2】, [[1]], [cite: 1], [Source 1], [web:1], [1†source], [1, p. 4] or [1]–[3]
_BRACKETED = re.compile(
    rf"(?i)\^?(\[)?[\[【［〔] ?{_WORD}({_NUMBERS})(?:\]\s?[–-]\s?\[(\d{{1,5}}))?"
    r"(?:†[^\]】]{0,200}|[,:] ?(?:p\.|§|[^\W\d]{2}|S\.)[^\[\]]{0,100})? ?[\]】］〕](?(1)\])(?:\^(?!\[))?"
)
# What chat tools leave in copied text, and Pandoc's [@key]. Their sources are not in the document.
_LEFT_OVER = re.compile(
    r":{0,2}contentReference\[oaicite:\d+\](?:\{index=\d+\})?|【\d+:\d+†[^】]{0,200}】"
    r"|\ue200?(?:file)?cite(?:\ue202?turn\d+[a-z]+\d+)+\ue201?|\[@[^\]]{1,200}\]"
)
_RAISED = re.compile(
    rf"({EXPONENT_BASE}|⁻)?⁽?([{RAISED_DIGITS}]{{1,3}}(?:[,˒⁻–] ?[{RAISED_DIGITS}]{{1,3}}){{0,20}})⁾?"
)
# "(1)" or "(2, 5)" at the end of a clause; "(1) cost and (2) speed" counts things.
_ROUND = re.compile(r"(?<=\S) ?[(（](\d{1,3}(?:[,，–-] ?\d{1,3}){0,20})[)）](?=[.,;:。，；]|\s*$)")
_INTERVAL = re.compile(r"(?:range|interval|between|within|CI|[=∈])(?: of)? ?$")
_LONGEST_RANGE = 1000


class Marker:
    """Puts a mark in the place of each citation, and remembers what it stands for."""

    def __init__(self, references: References) -> None:
        self.references = references
        self.citations: list[Citation] = []
        self.count = CitationCount()
        self.place = 0
        """That of the block at hand."""
        self.ends_sentence = False
        """The text at hand must end in a full stop, as a paragraph does and a cell need not."""

    def mark(self, citation: Citation) -> str:
        self.count.add(len(citation.urls) + len(citation.lost))
        self.citations.append(citation)
        return f"{OPEN}{len(self.citations) - 1}{CLOSE}"

    def cite(self, labels: Sequence[str]) -> str:
        """The mark for the entries with those labels."""
        found = {label: self.references.urls(label, self.place) for label in labels}
        lost = [f"[{label}]" for label, urls in found.items() if not urls]
        return self.mark(_joined(found.values(), lost))

    def knows(self, labels: Sequence[str]) -> bool:
        return all(self.references.urls(label, self.place) is not None for label in labels)


class MarkStyle(Struct, frozen=True):
    pattern: re.Pattern[str]
    resolve: Callable[[re.Match[str], Marker], str | None]
    """Gives what stands in the match's place, or None if it is no citation after all."""

    def applied(self, text: str, marker: Marker) -> str:
        def marked(found: re.Match[str]) -> str:
            resolved = self.resolve(found, marker)
            return found[0] if resolved is None else resolved

        return self.pattern.sub(marked, text)


def _joined(entries: Iterable[list[str] | None], lost: Sequence[str]) -> Citation:
    return Citation([url for urls in entries if urls for url in urls], lost)


def numbers_in(written: str) -> list[str]:
    """ "1, 3-5" gives 1, 3, 4 and 5."""
    labels: list[str] = []
    for first, last in re.findall(r"(\d+)(?:\s?[–—~⁻-]\s?(\d+))?", written.translate(LOWERED)):
        low, high = int(first), int(last or first)
        is_range = 0 <= high - low <= _LONGEST_RANGE - len(labels)
        labels += map(str, range(low, high + 1) if is_range else (low, high))
    return labels


def _url(found: re.Match[str], marker: Marker) -> str:
    url = spellings.trimmed(found[0])
    return marker.mark(Citation([url])) + found[0][len(url) :]


def _doi(found: re.Match[str], marker: Marker) -> str:
    return marker.mark(Citation([spellings.doi_url(found[1])])) + found[1][len(spellings.trimmed(found[1])) :]


def _left_over(found: re.Match[str], marker: Marker) -> str:
    return marker.mark(Citation(lost=[re.sub("[\ue200-\ue202]", "", found[0])]))


def _footnote(found: re.Match[str], marker: Marker) -> str:
    label = f"^{found[1].lower()}"
    if calculation := marker.references.calculations.get(label):
        return marker.mark(calculation)
    is_numbered = not marker.knows([label]) and marker.knows([found[1]])
    return marker.cite([found[1] if is_numbered else label])


def _calculation(found: re.Match[str], marker: Marker) -> str:
    return marker.mark(marker.references.calculations.get(found[1], Citation(computed=True)))


def _bracketed(found: re.Match[str], marker: Marker) -> str | None:
    labels = numbers_in(f"{found[2]}-{found[3]}" if found[3] else found[2])
    is_interval = len(labels) > 1 and _INTERVAL.search(_before(found, 20))
    if is_interval or (not marker.knows(labels) and any(len(each) > 3 or each == "0" for each in labels)):
        return None
    return marker.cite(labels)


def _keyed(found: re.Match[str], marker: Marker) -> str | None:
    labels = re.findall(KEY, found[0])
    return marker.cite(labels) if any(marker.knows([each]) for each in labels) else None


def _raised(found: re.Match[str], marker: Marker) -> str | None:
    labels, before = numbers_in(found[2]), _before(found, 1)
    labels = [
        f"^{each}" if not marker.knows([each]) and marker.knows([f"^{each}"]) else each for each in labels
    ]
    is_mark = before.strip() and not found[1] and (marker.knows(labels) or before in ".,;:!?”。")
    return marker.cite(labels) if is_mark else None


def _listed_number(found: re.Match[str], marker: Marker) -> str | None:
    labels = numbers_in(found[1])
    return marker.cite(labels) if marker.knows(labels) else None


def _after_stop(found: re.Match[str], marker: Marker) -> str | None:
    if found[0].startswith(" "):
        return _listed_number(found, marker)
    before, after = _before(found, 60), found.string[found.end() : found.end() + 20]
    if not bare_numbers.follows_stop(before, after, marker.ends_sentence):
        return None
    if re.search(r"\d\.$", before):  # it may be a decimal, so its entry must exist
        return _listed_number(found, marker)
    return marker.cite(numbers_in(found[1]))


def _before_stop(found: re.Match[str], marker: Marker) -> str | None:
    is_mark = bare_numbers.follows_clause(_before(found, 40), spaced=found[0].startswith(" "))
    return _listed_number(found, marker) if is_mark else None


def _after_name(found: re.Match[str], marker: Marker) -> str | None:
    return None if bare_numbers.wants_a_number(_before(found, 40)) else _listed_number(found, marker)


def _authors_in_brackets(found: re.Match[str], marker: Marker) -> str | None:
    authors, kept, made = marker.references.authors, [], []
    for part, cited in author_year.cited_in(found[1]):
        entries = [authors.find(name, year) for name, year in cited]
        names_an_author = "et al" in part or (authors and author_year.is_name(part))
        if (cited and part[0].isupper() and names_an_author) or any(urls is not None for urls in entries):
            lost = [] if all(entries) else [f"({part})"]
            made.append(marker.mark(_joined(entries, lost)))
        else:
            kept.append(part)
    if not made:
        return None
    rest = f"({'; '.join(kept)})" if kept else ""
    return rest + "".join(made)


def _year_after_authors(found: re.Match[str], marker: Marker) -> str | None:
    name, years = author_year.name_before(_before(found, 120)), author_year.years_in(found[1])
    entries = [marker.references.authors.find(name, year, in_prose=True) for year in years]
    if all(urls is None for urls in entries) and "et al" not in name:
        return None
    lost = [] if all(entries) else [f"{name} ({found[1]})"]
    return marker.mark(_joined(entries, lost))


def _before(found: re.Match[str], count: int) -> str:
    return found.string[max(found.start() - count, 0) : found.start()]


_NUMBERED = (
    MarkStyle(re.compile(r"\[\^([^\s\]\[^]{1,100})\^?\]"), _footnote),
    MarkStyle(_BRACKETED, _bracketed),
    MarkStyle(re.compile(rf"\[{KEY}(?:[,;] ?{KEY}){{0,50}}\]"), _keyed),
    MarkStyle(re.compile(rf"(?i)\((?:sources?|refs?)[.:]? ({_NUMBERS})\)"), _listed_number),
    MarkStyle(_RAISED, _raised),
)
_PLAIN = (
    MarkStyle(spellings.BARE_URL, _url),
    MarkStyle(spellings.DOI, _doi),
    MarkStyle(re.compile(r"\[cite_(?:start|end)\]"), lambda found, marker: ""),
    MarkStyle(_LEFT_OVER, _left_over),
    MarkStyle(re.compile(r"\[(computed: [\w., ]{1,60}|ƒq?\d{1,4})\]"), _calculation),
    MarkStyle(ASSUMPTION, lambda found, marker: marker.mark(Citation(is_assumption=True))),
    *_NUMBERED,
    MarkStyle(author_year.IN_BRACKETS, _authors_in_brackets),
    MarkStyle(author_year.AFTER_NAME, _year_after_authors),
)
_AFTER_STOP = MarkStyle(bare_numbers.AFTER_STOP, _after_stop)
_BEFORE_STOP = MarkStyle(bare_numbers.BEFORE_STOP, _before_stop)
_GUESSED = ((_AFTER_STOP, _BEFORE_STOP), (MarkStyle(_ROUND, _listed_number),))
"""These marks look like ordinary numbers, so they count only where they are a document's main style."""


def styles_of(texts: Sequence[str], references: References) -> tuple[MarkStyle, ...]:
    """The styles in which a document with these paragraphs cites, in the order in which they are applied."""
    sample = list(_sample(texts)) if references.has_labels else []

    def uses(styles: Sequence[MarkStyle]) -> int:
        trial = Marker(references)
        trial.ends_sentence = True
        for text in sample:
            for style in styles:
                text = style.applied(text, trial)
        return sum(bool(each.urls) for each in trial.citations)

    main = max((_NUMBERED, *_GUESSED), key=uses)
    if _BEFORE_STOP in main and uses([_BEFORE_STOP]) > max(uses([_AFTER_STOP]), 1):
        main = (*main, MarkStyle(bare_numbers.AFTER_NAME, _after_name))
    return _PLAIN if main is _NUMBERED else (*_PLAIN, *main)


def _sample(texts: Sequence[str], characters: int = 30_000) -> Iterator[str]:
    for text in texts:
        if characters > 0 and re.search(rf"[\d{RAISED_DIGITS}]", text):
            yield spellings.BARE_URL.sub("", text[:characters])
            characters -= len(text)
