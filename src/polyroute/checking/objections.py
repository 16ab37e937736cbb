"""Why a figure of the page that has the claimed value still does not confirm it."""

import re

from polyroute.checking import rivals
from polyroute.checking.passages import Passages, telling
from polyroute.figures import changes, match, words
from polyroute.figures.lexicon import LISTS, WORDS, either
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words, stems, with_synonyms

_DOING = either(WORDS["doing"])
# Whose a figure is: "Acme's", "Acme earned", "at Acme"
_OWNER = re.compile(rf"\b[A-Z][\w&]+(?='s\b| {_DOING}\b)|(?<=\b(?:at|of) )[A-Z][a-z]+(?=.* _ )")
_NAME = re.compile(rf"(?<=[a-z,] )[A-Z][a-z]{{2,}}\b|{_OWNER.pattern}")
_IS = re.compile(r"\b(?:was|were|is|are|at) _ ")
_OTHER_THING = "for the same thing"


def conflict(claimed: Mention, found: Mention) -> str:
    if lacking := found.excludes(claimed.times):
        part = max(part for part, _ in lacking)
        said, own = (max(value for name, value in each.times if name == part) for each in (claimed, found))
        return f"for {_named(part, said)}, but for {_named(part, own)}"
    return match.conflict(claimed.figure, found.figure)


def _named(part: str, value: int) -> str:
    if part == "month":
        return LISTS["months"][0][value - 1].title()
    return {"year": "", "quarter": "Q", "half": "H"}.get(part, f"{part} ") + str(value)


def against(claimed: Mention, found: Mention, passages: Passages) -> str:
    """The words that follow the figure in a reason; empty if there is no objection."""
    figure, its = claimed.figure, found.figure
    if said_otherwise := conflict(claimed, found):
        return said_otherwise
    if len(its.days) > 1 and its.text != figure.text:
        return f"for certain, as {its.text} may have the day or the month first"
    if figure.days and figure.parts and not its.parts and not passages.elsewhere(figure.parts[0]):
        return "in that year"
    if found.place < 0:  # the page's title or date
        return ""
    is_nearly = not found.is_cell and passages.is_nearly(claimed, found.place)
    if _is_misplaced(claimed, found, passages, is_nearly):
        return "in that row and column" if found.is_cell else _OTHER_THING
    if figure.kind == "time" and found.is_cell and _is_not_of_all(found, passages):
        return "for all of those"
    return _against_amount(claimed, found, passages, is_nearly) if figure.is_amount else ""


def _against_amount(claimed: Mention, found: Mention, passages: Passages, is_nearly: bool) -> str:
    if _went_otherwise(claimed, found, passages):
        return "in that direction"
    if claimed.figure.span and not found.figure.span and not _has_both_ends(claimed, found, passages):
        return "in that range"
    if not (found.is_cell or is_nearly) and rivals.certain(claimed, passages):
        return _OTHER_THING
    if found.is_cell and _is_said_to_be_worked(claimed, found, passages):
        return _OTHER_THING
    if found.place in passages.pointed:  # the rest goes by words, of which the verifier is the better judge
        return ""
    if claimed.figure.is_change and _is_a_level(found, passages):
        return "as a change"
    return _of_another(claimed, found, passages) or _under_another_heading(claimed, found, passages)


def _is_misplaced(claimed: Mention, found: Mention, passages: Passages, is_nearly: bool) -> bool:
    """In a sentence that is nearly the claim's own, only that sentence's figures can be rivals."""
    beside = passages.mentions([found.place])
    if not is_nearly:
        beside = passages.near + beside
    of_changes = (each.words for each in passages.claimed if each.figure.is_change and each is not claimed)
    return rivals.is_misplaced(claimed, found, beside, passages.terms.difference(*of_changes))


def _is_said_to_be_worked(claimed: Mention, cell: Mention, passages: Passages) -> bool:
    """A cell is no average unless its table says so. A row that the sentence names may be its "total"."""
    cues = claimed.words & stems("worked")
    if cues and _is_named(cell, passages):
        cues -= with_synonyms(["total"])
    return bool(cues) and not cues & passages.around(cell.place)


def _is_named(cell: Mention, passages: Passages) -> bool:
    """Whether the sentence has a word of its row, if that has any."""
    labels = telling(cell.row_words)
    return not labels or bool(labels & with_synonyms(passages.terms))


def _is_a_level(found: Mention, passages: Passages) -> bool:
    """ "The margin was 18%" says what it is, and not by how much it rose."""
    if not (found.is_cell or _IS.search(found.clause)):
        return False
    subject = telling(found.row[0] if found.row else found.words)
    near = passages.around(found.place) if found.is_cell else found.words
    is_moving = found.figure.role or stems("change", "up", "down") & near
    return bool(subject and subject <= passages.terms and not is_moving)


def _under_another_heading(claimed: Mention, found: Mention, passages: Passages) -> str:
    """The dose under "Adults" is not that of children, if the page has one under "Children"."""
    if found.is_cell or passages.quoted or not passages.index.heading_of(found.place):
        return ""
    named = passages.said - passages.around(found.place)
    for unit in passages.nearest:
        heading = passages.index.heading_of(unit)
        is_named = named and not named.isdisjoint(words.terms(heading))
        if is_named and rivals.in_its_place(claimed, [claimed], passages.mentions([unit])):
            return f"under “{heading}”"
    return ""


def _has_both_ends(claimed: Mention, found: Mention, passages: Passages) -> bool:
    """Of a range, each in a place of its own in the sentence or row."""
    ends = [each.figure for each in passages.claimed if each.figure.span == claimed.figure.span]
    places = [passages.having(each, [found.place]) for each in ends]
    return all(places) and len({each.figure.size for own in places for each in own}) > 1


def _went_otherwise(claimed: Mention, found: Mention, passages: Passages) -> bool:
    """ "Fell to 412", where the page has only lower figures of that thing for the times before."""
    figure = found.figure
    if claimed.figure.role != "to" or figure.way or figure.sign < 0:
        return False

    def is_same_thing(each: Mention) -> bool:
        if found.is_cell:
            return (each.column, each.row[:1]) == (found.column, found.row[:1])
        return telling(each.words) <= found.words | found.topic or telling(found.words) <= each.words

    alike = (each for each in passages.near if each.figure.is_amount and each.figure.unit == figure.unit)
    earlier = (m.figure for m in alike if is_same_thing(m) and changes.in_order(m, found) == [m, found])
    ways = {(figure.size - each.size) * claimed.figure.way < 0 and each.sign >= 0 for each in earlier}
    return ways == {True}


def _is_not_of_all(found: Mention, passages: Passages) -> bool:
    """ "Open from 9 to 5", where a record's other fields have hours that the sentence leaves out."""
    fields = [m for m in passages.mentions([found.place]) if m.figure.kind == "time" and m.figure.value]
    left_out = {each for each in fields if not passages.is_stated(each)}
    named = {each for each in fields if passages.terms & each.column_words}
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
    if any(_is_of_column(other, claimed, context) for other in passages.claimed):
        return "for that column"
    its_names = telling(words.terms(" ".join([*_NAME.findall(whose), *index.page.title.split()[:1]])))
    unknown = [name for name in names if telling(words.terms(name)) - context]
    is_another_s = its_names - passages.terms or not _is_named(found, passages)
    return f"for {unknown[0]}" if unknown and is_another_s else ""


def _is_of_column(other: Mention, claimed: Mention, context: Words) -> bool:
    """Whether the page has the words that set the document's other column apart, and none of this one's."""
    ours, theirs = telling(claimed.column_words), telling(other.column_words)
    only_ours, only_theirs = ours - theirs, theirs - ours
    return bool(only_ours and only_theirs) and only_theirs <= context and not only_ours & context
