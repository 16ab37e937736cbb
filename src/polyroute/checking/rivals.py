"""Which figure of the page a sentence picks out, where that is another than the one that it states."""

from collections.abc import Iterable, Sequence

from polyroute.checking.passages import Passages, has, telling
from polyroute.figures import derivation, match
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words, share, stems, terms, with_synonyms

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
        and not (
            each.excludes(claimed.times)
            or has(each, figure)
            or (each.figure.is_own and each.figure.value == 1)
        )
    ]


def _labels(cell: Mention) -> list[Words]:
    own = set(terms(cell.figure.text))
    return [label for label in (*cell.row, *cell.column) if not label <= own]


def _named(labels: Iterable[Words], said: Words) -> Words:
    return frozenset().union(*(label & said for label in labels if share(label, said) >= _NAMED))


def _tiers(claimed: Mention, passages: Passages) -> list[Words]:
    """The words that may pick a cell out, the nearest to the figure first."""
    own = claimed.words.union(*claimed.row, *claimed.column) - set(terms(claimed.figure.text))
    return [own, own | claimed.topic]


def is_misplaced(claimed: Mention, found: Mention, beside: Sequence[Mention], passages: Passages) -> bool:
    """Whether another figure has all the words that the claimed one shares with `found`, and more."""
    others = [each for each in _others(claimed, beside) if each.is_cell == found.is_cell]
    if not found.is_cell:
        return _is_misplaced_in_prose(claimed, found, others)
    labels = {each: _labels(each) for each in (found, *others)}
    every = frozenset().union(*(label for each in labels.values() for label in each))
    for literal in _tiers(claimed, passages):
        said = literal | with_synonyms(literal - every)
        heard = {each: said & frozenset().union(*own) for each, own in labels.items()}
        if any(heard[found] < heard[each] and _named(labels[each], said) - heard[found] for each in others):
            return True
        # In "Leeds has 120, and York 35", York takes the place of Leeds.
        if any(
            heard[found] - heard[each] and _named(labels[each], claimed.topic) - heard[found]
            for each in others
        ):
            return False
    return False


def _is_misplaced_in_prose(claimed: Mention, found: Mention, others: Sequence[Mention]) -> bool:
    figure, its = claimed.figure, found.figure
    if not figure.is_amount:
        return False
    said = with_synonyms(telling(claimed.words) or telling(claimed.topic))
    if figure.noun and figure.noun not in with_synonyms(found.words | found.topic) and its.noun not in said:
        if any(each.figure.noun == figure.noun for each in others):
            return True
    if its.noun and (figure.unit and not its.unit) and its.noun not in said and "" not in figure.unit:
        return True
    heard = {
        each: said & (telling(each.words) or each.topic)
        for each in (found, *others)
        if each.place == found.place
    }
    return any(heard[found] < own and len(own) > len(heard[found]) + 1 for own in heard.values())


def went_otherwise(claimed: Mention, found: Mention, beside: Sequence[Mention]) -> bool:
    """ "Fell to 412", where the page has only lower figures for the times before."""
    if claimed.figure.role != "to" or found.figure.way or found.figure.sign < 0:
        return False
    earlier = [
        each.figure
        for each in beside
        if (
            each.column == found.column
            if found.is_cell
            else telling(each.words) <= found.words | found.topic or telling(found.words) <= each.words
        )
        and (each.row[:1] == found.row[:1] if found.is_cell else not each.is_cell)
        and each.figure.is_amount
        and each.figure.unit == found.figure.unit
        and derivation.in_order(each, found) == [each, found]
    ]
    return bool(earlier) and all(
        (found.figure.size - each.size) * claimed.figure.way < 0 <= each.sign for each in earlier
    )


def _neighbours(mention: Mention) -> tuple[list[str], list[str]]:
    before, _, after = mention.clause.partition(" _ ")
    return terms(" ".join(before.split()[-3:]))[-1:], terms(" ".join(after.split()[:2]))[:1]


def _agreement(claimed: Mention, found: Mention) -> int:
    sides = zip(_neighbours(claimed), _neighbours(found), strict=True)
    nouns = claimed.figure.noun, found.figure.noun
    if all(nouns) and nouns[1] not in with_synonyms(nouns[:1]):
        return 0
    return sum(bool(with_synonyms(ours) & set(theirs)) for ours, theirs in sides) + all(nouns)


def in_its_place(claimed: Mention, stated: Sequence[Mention], found: Sequence[Mention]) -> Mention | None:
    """Another figure between the same words. One that the sentence also states must agree on both sides."""
    figure = claimed.figure
    if figure.kind == "count" and figure.value == 1:  # as in "one of them"
        return None
    points = {
        each: _agreement(claimed, each)
        + (figure.kind in ("date", "period", "label"))
        - any(has(each, own.figure) for own in stated)
        for each in _others(claimed, found)
        if not each.is_cell
    }
    best = max(points, key=points.__getitem__, default=None)
    return best if best and points[best] > 0 else None


def _is_worked(claimed: Mention, present: Words) -> bool:
    return bool(claimed.words & stems("worked") - present)


def certain(
    claimed: Mention, stated: Sequence[Mention], near: Sequence[Mention], passages: Passages
) -> Mention | None:
    """The figure that the page surely gives for the same thing: another, or the same said otherwise."""
    if cell := _named_cell(claimed, near, passages):
        return cell
    figure = claimed.figure
    found = [each for each in near if not each.is_cell and passages.is_nearly(each.place)]
    found = [each for each in found if not _is_worked(claimed, passages.words_of(each.place))]
    for each in found:
        is_said_otherwise = has(each, figure) and (
            match.conflict(figure, each.figure) or each.excludes(claimed.times)
        )
        has_its_digits = figure.kind == each.figure.kind == "amount" and figure.value == each.figure.value
        if is_said_otherwise or (has_its_digits and not has(each, figure)):
            return (
                in_its_place(
                    claimed, [], [other for other in found if claimed.times and other.times >= claimed.times]
                )
                or each
            )
    rival = in_its_place(claimed, stated, found)
    return None if rival and match.is_within(figure, rival.figure) else rival


def _named_cell(claimed: Mention, near: Sequence[Mention], passages: Passages) -> Mention | None:
    """The one cell whose row and column the sentence names."""
    figure = claimed.figure
    cells = [
        each
        for each in near
        if each.is_cell and match.is_comparable(figure, each.figure) and not each.excludes(claimed.times)
    ]
    said = with_synonyms(_tiers(claimed, passages)[-1])
    points = {}
    for cell in cells:
        row = _named((label for label in cell.row if label in _labels(cell)), said)
        column = _named(cell.column, said)
        is_timed = bool(claimed.times) and claimed.times <= cell.times
        if (row and (column or is_timed)) or (column and is_timed):
            points[cell] = len(row) + len(column) + is_timed
    best = [cell for cell, own in points.items() if own == max(points.values())]
    if (
        len(best) != 1
        or figure.hedge in ("over", "under")
        or figure.is_own
        or figure.is_change != best[0].figure.is_change
    ):
        return None
    cell = best[0]
    if _is_worked(claimed, with_synonyms(frozenset().union(*cell.row, *cell.column))):
        return None
    return cell if not has(cell, figure) or match.conflict(figure, cell.figure) else None


def is_of_several_rows(claimed: Mention, near: Sequence[Mention], passages: Passages) -> bool:
    """Whether the sentence is about a table, and singles out none of its rows."""
    rows = {each.place: _named(each.row, passages.terms) for each in near if each.is_cell}
    if not rows or not (
        passages.ranked and any(unit in rows or passages.index.grid_of(unit) for unit in passages.ranked[:2])
    ):
        return False
    best = max(rows.values(), key=len)
    return not best or sum(not own < best for own in rows.values()) > 1
