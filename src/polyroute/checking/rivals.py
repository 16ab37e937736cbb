"""Which figure of the page a sentence picks out, where that is another than the one that it states."""

from collections.abc import Iterable, Sequence, Set

from polyroute.checking.passages import Passages, has, telling
from polyroute.figures import changes, match
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words, share, stems, terms, with_synonyms

_FEW_WORDS = 2
_NAMED = 0.66
"""The share of a heading's words by which a sentence names it."""


def _others(claimed: Mention, found: Iterable[Mention]) -> list[Mention]:
    """Those that could stand in its place, and have another value."""
    figure = claimed.figure
    return [
        each
        for each in found
        if match.is_comparable(figure, each.figure)
        and (figure.is_change == each.figure.is_change or (each.is_cell and not figure.is_change))
        and not (each.excludes(claimed.times) or has(each, figure) or each.figure.text.lower() == "one")
    ]


def _labels(cell: Mention) -> list[Words]:
    own = set(terms(cell.figure.text))
    return [label for label in (*cell.row, *cell.column) if not label <= own]


def _named(labels: Iterable[Words], said: Words) -> Words:
    return frozenset().union(*(label & said for label in labels if share(label, said) >= _NAMED))


def _own_words(claimed: Mention) -> Words:
    return claimed.words.union(*claimed.row, *claimed.column) - set(terms(claimed.figure.text))


def is_misplaced(claimed: Mention, found: Mention, beside: Sequence[Mention], sentence: Words) -> bool:
    """Whether another figure has all the words that the claimed one shares with `found`, and more."""
    others = [each for each in _others(claimed, beside) if each.is_cell == found.is_cell]
    if not found.is_cell:
        return claimed.figure.is_amount and _is_of_another_thing(claimed, found, others)
    labels = {each: _labels(each) for each in (found, *others)}
    every = frozenset().union(*(label for each in labels.values() for label in each))
    own, rest = _own_words(claimed), sentence - set(terms(claimed.figure.text))
    for literal in (own, own | claimed.topic, own | rest):  # the nearest words first
        said = literal | with_synonyms(literal - every)
        heard = {each: said & frozenset().union(*its) for each, its in labels.items()}
        if any(heard[found] < heard[each] and _named(labels[each], said) - heard[found] for each in others):
            return True
        # In "Leeds has 120, and York 35", York takes the place of Leeds.
        topics = (each for each in others if _named(labels[each], claimed.topic) - heard[found])
        if any(heard[found] - heard[each] for each in topics):
            return False
    return False


def _is_of_another_thing(claimed: Mention, found: Mention, others: Sequence[Mention]) -> bool:
    figure, its = claimed.figure, found.figure
    said = with_synonyms(telling(claimed.words | claimed.topic))
    if its.noun and its.noun not in said and figure.unit and "" not in figure.unit:
        return True
    counts_another = (its.noun or its.unit) and its.noun not in said
    is_elsewhere = figure.noun and figure.noun not in with_synonyms(found.words | found.topic)
    if counts_another and is_elsewhere and any(each.figure.noun == figure.noun for each in others):
        return True
    own, said = telling(found.words), with_synonyms(telling(claimed.words))
    if its.span or changes.is_base(found) or own <= said:
        return False
    beside = (telling(m.words) for m in others if m.place == found.place and m.figure.unit == its.unit)
    return any(own & said < theirs & said or (theirs - own and theirs <= said) for theirs in beside)


def _agreement(claimed: Mention, found: Mention) -> int:
    """How many of the words before and after the two figures agree, and of what they count."""

    def sides(mention: Mention) -> tuple[list[str], list[str]]:
        before, after = mention.sides
        return terms(" ".join(before.split()[-3:]))[-1:], terms(" ".join(after.split()[:2]))[:1]

    nouns = claimed.figure.noun, found.figure.noun
    if all(nouns) and nouns[1] not in with_synonyms(nouns[:1]):
        return 0
    pairs = zip(sides(claimed), sides(found), strict=True)
    agreeing = sum(bool(with_synonyms(ours) & set(theirs)) for ours, theirs in pairs)
    return agreeing + all(nouns) + (claimed.figure.kind in ("date", "label", "period"))


def in_its_place(claimed: Mention, stated: Sequence[Mention], found: Sequence[Mention]) -> Mention | None:
    """Another figure between the same words. One that the sentence also states must agree on both sides."""
    if claimed.figure.text.lower() == "one":  # as in "one of them"
        return None
    points = {
        each: _agreement(claimed, each) - any(has(each, own.figure) for own in stated)
        for each in _others(claimed, found)
        if not each.is_cell and (each.figure.unit or each.figure.is_rare or not claimed.figure.unit)
    }
    best = max(points, key=points.__getitem__, default=None)
    return best if best and points[best] > 0 else None


def is_worked(claimed: Mention, said: Set[str], present: Words = frozenset()) -> bool:
    """Whether words that the page does not have there, such as "average", say that it was worked out."""
    cues = stems("worked", "ratio") if claimed.figure.role else stems("worked", "ratio", "up", "down")
    return bool(said & cues - present)


def certain(claimed: Mention, passages: Passages) -> Mention | None:
    """The figure that the page surely gives for the same thing: another, or the same said otherwise."""
    if cell := _named_cell(claimed, passages):
        return cell
    figure = claimed.figure
    found = [
        each
        for each in passages.near
        if not each.is_cell
        and passages.is_nearly(claimed, each.place)
        and not is_worked(claimed, claimed.words, passages.words_of(each.place) | stems("up", "down"))
    ]
    if figure.times:  # another date is that of another event, unless the amounts agree
        amounts = [each.figure for each in passages.claimed if each.figure.kind == "amount"]
        found = [each for each in found if all(passages.having(own, [each.place]) for own in amounts)]
    for each in found:
        if _is_said_otherwise(claimed, each):
            return each
    if passages.having(figure, {each.place for each in found}) and not figure.noun:
        return None
    if len(passages.said) < _FEW_WORDS:  # so few may be anywhere in a sentence on something else
        found = [each for each in found if passages.said <= with_synonyms(each.words | each.topic)]
    rival = in_its_place(claimed, passages.claimed, found)
    return None if rival and match.is_within(figure, rival.figure) else rival


def _is_said_otherwise(claimed: Mention, found: Mention) -> bool:
    figure, its = claimed.figure, found.figure
    if has(found, figure):
        return bool(match.conflict(figure, its) or found.excludes(claimed.times))
    return figure.kind == its.kind == "amount" and figure.value == its.value  # in another unit or scale


def _named_cell(claimed: Mention, passages: Passages) -> Mention | None:
    """The one cell whose row and column the sentence names, if it holds something else."""
    figure = claimed.figure
    if figure.hedge in ("over", "under") or figure.is_own:
        return None
    own = with_synonyms(_own_words(claimed))
    said = own | with_synonyms(claimed.topic)
    points = {each: _naming(claimed, each, own, said) for each in passages.near if each.is_cell}
    most = max(points.values(), default=0)
    best = [cell for cell, count in points.items() if count == most]
    if not most or len(best) != 1:
        return None
    cell = best[0]
    headings = with_synonyms(cell.row_words | cell.column_words)
    if telling(cell.words) or figure.is_change != cell.figure.is_change or is_worked(claimed, said, headings):
        return None
    return cell if not has(cell, figure) or match.conflict(figure, cell.figure) else None


def _naming(claimed: Mention, cell: Mention, own: Words, said: Words) -> int:
    """By how many words the sentence names a cell; 0 unless it names two of its row, column and time."""
    if not match.is_comparable(claimed.figure, cell.figure) or cell.excludes(claimed.times):
        return 0
    row, column = _named(set(cell.row) & set(_labels(cell)), said), _named(cell.column, own)
    is_timed = bool(claimed.times) and claimed.times <= cell.times
    if sum(map(bool, (row, column or claimed.figure.days, is_timed))) < 2:
        return 0
    return len(row) + len(column) + is_timed


def is_of_several_rows(claimed: Mention, passages: Passages) -> bool:
    """Whether the sentence is about a table, and singles out none of its rows or may count them."""
    grid = next(filter(None, map(passages.index.grid_of, passages.nearest[:3])), None)
    figure = claimed.figure
    if not grid:
        return False
    rows = {each.place: _named(each.row, passages.terms) for each in passages.near if each.is_cell}
    best = max(rows.values(), key=len, default=frozenset())
    is_count = not figure.unit and figure.step == 1 and figure.size <= len(grid.rows)
    return is_count or not best or sum(not own < best for own in rows.values()) > 1
