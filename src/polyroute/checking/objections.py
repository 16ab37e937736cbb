"""Why a figure of the page that has the claimed value still does not confirm it."""

import re

from polyroute.checking import rivals
from polyroute.checking.passages import Passages, telling
from polyroute.figures import changes, match, words
from polyroute.figures.lexicon import WORDS, either
from polyroute.figures.mentions import Mention
from polyroute.figures.words import stems, with_synonyms

# Whose a figure is: "Acme's", "Acme earned", "at Acme"
_DOING = either(WORDS["doing"])
_OWNER = re.compile(rf"\b[A-Z][\w&]+(?='s\b| {_DOING}\b)|(?<=\b(?:at|of) )[A-Z][a-z]+(?=.* _ )")
_NAME = re.compile(rf"(?<=[a-z,] )[A-Z][a-z]{{2,}}\b|{_OWNER.pattern}")


def conflict(claimed: Mention, found: Mention) -> str:
    if lacking := found.excludes(claimed.times):
        part = max(part for part, _ in lacking)
        said, own = (max(value for name, value in each.times if name == part) for each in (claimed, found))
        lead = "" if part == "year" else f"{part} "
        return f"for {lead}{said}, but for {lead}{own}"
    return match.conflict(claimed.figure, found.figure)


def against(claimed: Mention, found: Mention, passages: Passages) -> str:
    """The words that follow the figure in a reason; empty if there is no objection."""
    figure, its = claimed.figure, found.figure
    if said_otherwise := conflict(claimed, found):
        return said_otherwise
    if len(its.days) > 1 and its.text != figure.text:
        return f"for certain, as {its.text} may have the day or the month first"
    if figure.days and figure.parts and not its.parts and not passages.elsewhere(figure.parts[0]):
        return "in that year"
    if found.place < 0:
        return ""
    beside = [*passages.near, *passages.ledger.mentions(found.place)]
    if _went_otherwise(claimed, found, beside):
        return "in that direction"
    if rivals.is_misplaced(claimed, found, beside, passages.terms):
        return "in that row and column" if found.is_cell else "for that"
    if figure.kind == "time" and found.is_cell and _is_not_of_all(claimed, found, passages):
        return "for all of those"
    if not figure.is_amount:
        return ""
    if not (found.is_cell or passages.is_nearly(claimed, found.place)) and rivals.certain(claimed, passages):
        return "for that"
    if figure.span and not its.span and not _has_both_ends(claimed, found, passages):
        return "in that range"
    cues = claimed.words & stems("worked") - with_synonyms(["total"])
    if found.is_cell and cues and not cues & passages.around(found.place):
        return "for that"
    return "" if found.place in passages.pointed else _of_another(claimed, found, passages)


def _has_both_ends(claimed: Mention, found: Mention, passages: Passages) -> bool:
    """Of a range, each in a place of its own in the sentence or row."""
    ends = [each.figure for each in passages.claimed if each.figure.span == claimed.figure.span]
    places = [passages.having(each, [found.place]) for each in ends]
    return all(places) and len({each for own in places for each in own}) > 1


def _went_otherwise(claimed: Mention, found: Mention, beside: list[Mention]) -> bool:
    """ "Fell to 412", where the page has only lower figures of that thing for the times before."""
    figure = found.figure
    if claimed.figure.role != "to" or figure.way or figure.sign < 0:
        return False

    def is_same_thing(each: Mention) -> bool:
        if found.is_cell:
            return (each.column, each.row[:1]) == (found.column, found.row[:1])
        return telling(each.words) <= found.words | found.topic or telling(found.words) <= each.words

    alike = (each for each in beside if each.figure.is_amount and each.figure.unit == figure.unit)
    earlier = (
        each.figure for each in filter(is_same_thing, alike) if changes.in_order(each, found)[1:] == [found]
    )
    ways = {(figure.size - each.size) * claimed.figure.way < 0 and each.sign >= 0 for each in earlier}
    return ways == {True}


def _is_not_of_all(claimed: Mention, found: Mention, passages: Passages) -> bool:
    """ "Open from 9 to 5", where a record's other fields have hours that the sentence leaves out."""
    fields = [
        each for each in passages.mentions([found.place]) if each.figure.kind == "time" and each.figure.value
    ]
    left_out = {each for each in fields if not passages.is_stated(each)}
    named = {each for each in fields if passages.terms & frozenset().union(*each.column)}
    is_of_one_field = len({each.column for each in named}) == 1 and not named & left_out
    return bool(left_out) and not is_of_one_field


def _of_another(claimed: Mention, found: Mention, passages: Passages) -> str:
    """Whether the sentence gives the figure to one, and the page to another."""
    index = passages.index
    owners = _OWNER.findall(claimed.clause)
    names = [name for name in owners if not any(map(index.ranking.holding, words.terms(name)))]
    if not (names or claimed.is_cell):
        return ""
    opening = (index.units[unit] for unit in (0, found.place) if not index.grid_of(unit))
    whose = "\n".join([passages.known, index.page.title, *opening])
    context = passages.around(found.place) | set(words.terms(whose))
    for other in passages.claimed if claimed.is_cell else ():
        ours, theirs = (telling(frozenset().union(*each.column)) for each in (claimed, other))
        if ours - theirs and theirs - ours and theirs - ours <= context and not (ours - theirs) & context:
            return "for that column"
    its_names = telling(words.terms(" ".join([*_NAME.findall(whose), *index.page.title.split()[:1]])))
    unknown = [name for name in names if telling(words.terms(name)) - context]
    return f"for {unknown[0]}" if unknown and its_names - passages.terms else ""
