"""Finds a document's lists of sources, by their title or by their shape, and says what each label means."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec import Struct

from polyroute.citations import author_year, marks, spellings
from polyroute.citations.blocks import Block
from polyroute.citations.inline import Inline
from polyroute.figures.formula import MAX_CHARACTERS, BadFormula, parse

# Anything that may be a numbered mark: "[1", "[cite: 1", "【1", "¹", "word.1 ", "word 1." or "(1)"
_MAY_BE_MARK = re.compile(
    rf"[\[【［](?:[A-Za-z]{{1,9}}[:. ]{{0,2}})?(\d{{1,5}})|([{spellings.RAISED_DIGITS}]{{1,3}})"
    r"|[.。](\d{1,3})(?!\S)|[^\W\d] ?(\d{1,3})[.。，](?!\d)|\((\d{1,3})\)"
)
_ENDS_IN_MARK = re.compile(r"\S ?[\[【]\^?\d{1,3}[\]】]\s?(?:[.。]|$)")
_IBID = re.compile(r"(?i)\W*(?:\d+\W+)?(ibid|ebd|id\.)")
_VERB = re.compile(
    r" (?:is|are|was|were|has|have|had|will|rose|fell|grew|sold|made|costs?|"
    r"(?!access|retriev|publish|updat|archiv|view|visit|edit|cit|dat)[a-z]{2,}ed) "
)
# "Leeds: 9,900 riders ([source](URL))": a figure, and then a link in brackets
_CITES_A_FIGURE = re.compile(r"(?:[$€£]\d|\d(?:%|,\d{3}))[^\[\]()]{0,100}[(（](?:\[|<?(?i:http))")
# "= (412.6 - 350) / 350", or "Worked out as `412.6 - 350`."
_FORMULA = re.compile(r"`?= ?`?([^`]+?)`?\.?|[^`]*`=? ?([^`]+)`[^`]*")
_OPERATION = re.compile(r"\d.*?(?:[-+*/^×·÷−–]| x ).*\d")
# In a brief's export: "ƒ1. 17.9% = (412.6 - 350) / 350 * 100", or a command's output without a formula
_CALCULATION = re.compile(r"(ƒq?\d{1,4})\. (?:(?!sql:)[^=]{1,40} (?== ))?(.*)")
# "sql: SELECT …", perhaps as code
_QUERY = re.compile(r"(?is)`?sql: *(`*) ?(.+?) ?`*")


class Citation(Struct, frozen=True):
    urls: Sequence[str] = ()
    lost: Sequence[str] = ()
    """The marks that lead to no link or file, as the reader would look for them."""
    formula: str = ""
    given: str = ""
    """The formula's figures that are from no source, a line for each."""
    sql: str = ""
    computed: bool = False
    """A brief's mark for a figure that a command printed."""
    is_assumption: bool = False


class _Entry(Struct):
    """A block, as a list of sources would have it."""

    block: Block[str]
    text: str
    urls: list[str]
    label: str
    """Its number in a list or table, or at the start of its line."""
    is_statement: bool
    """It reads as a sentence or a row of data, and not as the name of a source."""


class References:
    def __init__(
        self, blocks: Sequence[Block[str]], cells: Sequence[list[Inline]], links: Mapping[str, str]
    ) -> None:
        """`cells` are each block's; `links` are the targets of reference links, by their label."""
        self.listed: set[int] = set()
        """The places of the blocks that list sources, and so are no claims."""
        self.calculations: dict[str, Citation] = {}
        """The formulas and queries, by their label."""
        self.authors = author_year.Authors()
        self._labels: dict[str, list[tuple[int, list[str]]]] = defaultdict(list)
        self._entries = list(map(_entry, blocks, cells))
        self.listed.update(_under_titles(self._entries))
        for place, entry in enumerate(self._entries):
            above_wants_url = place - 1 in self.listed and not self._entries[place - 1].urls
            is_its_url = above_wants_url and _is_bare_link(entry)
            if entry.block.note or is_its_url or (entry.block.kind == "paragraph" and _bracketed(entry)):
                self.listed.add(place)
            elif found := _CALCULATION.fullmatch(entry.text[:6000]):
                self.listed.add(place)
                self.calculations[found[1]] = _calculation(found[2], entry) or Citation(computed=True)
        self.listed.update(self._by_shape(links))
        self._index(links)
        firsts = [place for place in self.listed if place and not self._entries[place].block.note]
        self.listed.update(place - 1 for place in firsts if _is_title(self._entries[place - 1]))

    @property
    def has_labels(self) -> bool:
        return bool(self._labels)

    def urls(self, label: str, place: int) -> list[str] | None:
        """Those of the next entry with that label, since a long chat numbers each answer's list from 1."""
        entries = self._labels.get(label.lower())
        if not entries:
            return None
        return entries[min(bisect_left(entries, place, key=lambda each: each[0]), len(entries) - 1)][1]

    def _index(self, links: Mapping[str, str]) -> None:
        found: list[tuple[str, int, list[str]]] = []
        labels: list[str] = []
        urls: list[str] = []
        for place in sorted(self.listed):
            entry = self._entries[place]
            note = entry.block.note.lower()
            if note and (calculation := _calculation("".join(entry.block.cells[:1]), entry)):
                self.calculations[f"^{note}"] = calculation
            if place - 1 in self.listed and _continues(entry, labels, urls):
                urls += entry.urls  # in place, so that the entry above gains them
                continue
            labels = _labels(entry)
            urls = list(urls if _IBID.match(entry.text) else entry.urls)
            found += [(label, place, urls) for label in labels]
            if entry.block.kind in ("paragraph", "row") and not note:
                self.authors.add(entry.text, urls)
        found += [(label.lower(), len(self._entries), [url]) for label, url in links.items()]
        linked = {label for label, _, urls in found if urls}
        for label, place, urls in found:
            if urls or label not in linked:
                self._labels[label].append((place, urls))

    def _by_shape(self, links: Mapping[str, str]) -> list[int]:
        """A run of linked lines is a list of sources if they state nothing, and the text above cites them."""
        unlisted = (each for each in enumerate(self._entries) if each[0] not in self.listed)
        runs = [dict(run) for _, run in groupby(unlisted, lambda each: _shape(each[1]))]
        candidates = {number for number, run in enumerate(runs) if _may_list_sources(list(run.values()))}
        known = (self._entries[place] for place in self.listed if self._entries[place].urls)
        taken = {*links, *(label for each in known for label in (*_bracketed(each), each.label))}
        found: list[int] = []
        numbers: set[str] = set()
        names: set[tuple[str, str]] = set()
        for number, run in enumerate(runs[: max(candidates, default=-1) + 1]):
            entries = list(run.values())
            if number in candidates and _is_cited(entries, numbers, names):
                found += run
                continue
            for entry in entries:
                marked = ("".join(each) for each in _MAY_BE_MARK.findall(entry.text))
                numbers.update({each.translate(spellings.LOWERED) for each in marked} - taken)
                names.update(author_year.mentions(entry.text))
        return found


def _entry(block: Block[str], cells: Sequence[Inline]) -> _Entry:
    texts = [" ".join(cell.text.split()) for cell in cells]
    text, links = " ".join(texts), [link for cell in cells for link in cell.links]
    words = " ".join(piece for cell in cells for piece in cell.pieces if isinstance(piece, str))
    if links:
        urls = [link.url for link in links] + [each for each in spellings.targets_in(words) if "://" in each]
    else:
        urls = spellings.targets_in(" | ".join(texts))
    if block.kind == "row":
        label = re.fullmatch(rf"\W*(\d{{1,5}}|{spellings.KEY})\W*", texts[0])
        is_data = any(re.fullmatch(r"\W*(?!(?:19|20)\d\d$)\d[\d,]*(?:\.\d+)?\W*", each) for each in texts[1:])
        return _Entry(block, text, urls, label[1].lower() if label else "", is_data)
    is_statement = _is_statement(block, cells, text, words)
    return _Entry(block, text, urls, _number(block) or spellings.plain_label(text), is_statement)


def _is_statement(block: Block[str], cells: Sequence[Inline], text: str, words: str) -> bool:
    """`words` are those outside its links."""
    if _CITES_A_FIGURE.search(" ".join(block.cells)[:1000]):
        return True
    has_verb = text.endswith((".", "。")) and _VERB.search(re.split(r"[\"“]|\. ", words[:300])[0])
    return bool(has_verb) and not (cells[0].pieces[0] == "" or spellings.AUTHOR_AND_YEAR.match(text))


def _labels(entry: _Entry) -> list[str]:
    if entry.block.note:
        return [f"^{entry.block.note.lower()}"]
    if bracketed := _bracketed(entry):
        return bracketed
    return [entry.label] if entry.label else []


def _continues(entry: _Entry, labels: Sequence[str], urls: Sequence[str]) -> bool:
    """Whether it is more of the entry above, which has those: its URL, or a further paragraph of its item."""
    own = _labels(entry)
    if not own:
        return bool(entry.urls) and not urls and len(entry.text.split()) == 1
    is_numbered = entry.block.opens_item and entry.block.items[-1] is not None
    return own == labels and not (is_numbered or _bracketed(entry))


def _number(block: Block[str]) -> str:
    return next((str(each) for each in block.items if each is not None), "")


def _calculation(text: str, note: _Entry) -> Citation | None:
    if query := _QUERY.fullmatch(text.strip()):
        return Citation(sql=query[2] if query[1] else re.sub(r"\\([^\w\s]|_)", r"\1", query[2]))
    text, _, given = text.strip().removeprefix("\\")[:2000].partition("; given: ")
    formula = "" if note.urls else _formula(text)
    return Citation(formula=formula, given=given.replace("; ", "\n")) if formula else None


def _formula(text: str) -> str:
    """After an equals sign, anything is meant as one; in other words, only what reads as arithmetic."""
    if not (found := _FORMULA.fullmatch(text)):
        return ""
    formula = (found[1] or found[2]).replace("\\", "")
    if found[1]:
        return formula
    if re.search("[A-Za-z]", formula):
        try:
            parse(formula, False)
        except BadFormula:
            return ""
    return formula if _OPERATION.search(formula[:MAX_CHARACTERS]) else ""


def _bracketed(entry: _Entry) -> list[str]:
    labels = spellings.bracketed_labels(entry.text)
    return labels if entry.urls or "".join(labels).isdecimal() else []


def _under_titles(entries: Sequence[_Entry]) -> Iterator[int]:
    """A heading such as "Sources" holds for its section; a mere line, for as long as entries follow it."""
    level, part = 0, -1
    for place, entry in enumerate(entries):
        block = entry.block
        is_title = len(entry.text) < 60 and marks.is_sources_title(entry.text)
        if block.kind == "rule" or (block.kind == "heading" and not 0 < level < block.heading):
            level, part = block.heading if is_title else 0, -1
        elif is_title and block.kind == "paragraph" and not entry.urls:
            part = block.part + 1
            yield place
        elif block.part == part + 1 and part >= 0 and _goes_on(entry):
            part = block.part
        if (level or block.part == part) and not _is_prose(entry):
            yield place


def _is_prose(entry: _Entry) -> bool:
    """Such a block is a claim even under a title of sources."""
    if entry.label or entry.block.kind == "row":
        return False
    if entry.urls:
        return entry.is_statement and not (entry.block.heading or entry.block.depth)
    return bool(_ENDS_IN_MARK.search(entry.text))


def _goes_on(entry: _Entry) -> bool:
    is_named = bool(entry.label or spellings.AUTHOR_AND_YEAR.match(entry.text))
    is_line = not (entry.is_statement or entry.block.heading or entry.block.depth)
    return (is_named and is_line) or _is_bare_link(entry)


def _shape(entry: _Entry) -> tuple[str, int]:
    """The same for the blocks of one list."""
    block = entry.block
    if block.in_table or _number(block):
        return "numbered", block.part
    if block.kind == "paragraph" and entry.label:
        return "numbered", 0
    if block.kind == "paragraph" and spellings.AUTHOR_AND_YEAR.match(entry.text):
        return "authors", 0
    return "prose", 0


def _may_list_sources(run: Sequence[_Entry]) -> bool:
    items = [each for each in run if each.block.kind != "header"]
    labels = {each.label for each in items}
    count = len(items) if "" in labels else len(labels)
    is_linked = 0 < count <= 2 * sum(bool(each.urls) for each in items)
    states_little = 2 * sum(each.is_statement for each in items) < len(items)
    return is_linked and states_little and _shape(run[0])[0] != "prose"


def _is_cited(run: Sequence[_Entry], numbers: set[str], names: set[tuple[str, str]]) -> bool:
    """By its numbers or authors. A list of nothing but links needs no citation."""
    authors = author_year.Authors()
    for entry in run:
        authors.add(entry.text, entry.urls)
    by_number = any(each.label in numbers for each in run)
    return by_number or authors.has_any(names) or (len(run) > 1 and all(map(_is_bare_link, run)))


def _is_bare_link(entry: _Entry) -> bool:
    """Nothing but a URL, a link, or a title with the day on which it was accessed."""
    raw = entry.block.cells[0] if entry.block.kind == "paragraph" else ""
    only = re.fullmatch(r"(?i)<?https?://\S+|\[[^\]]*[^\].]\]\([^ ]+\)", raw)
    return bool(entry.urls and (only or re.search(r"(?i), (?:accessed|retrieved) ", entry.text)))


def _is_title(entry: _Entry) -> bool:
    is_line = entry.block.kind == "paragraph" and not entry.block.depth
    return is_line and len(entry.text) < 40 and not entry.urls and not re.search(r"[\d.。!?]", entry.text)
