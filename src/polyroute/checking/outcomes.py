"""What code may say of a figure: the page confirms it, contradicts it, leaves it open, or lacks it.

Code does not guess at a figure that may be worked out, since a match by chance is worse than "not known".
It goes by words, not by meaning: an operating margin of 18.5% confirms "gross margin was 18.5%".
"""

import re
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import objections, rivals
from polyroute.checking.passages import Passages, has
from polyroute.figures import changes, match, notation, words
from polyroute.figures.figure import Figure
from polyroute.figures.mentions import Mention

Grade = Literal["confirmed", "contradicted", "unconfirmed", "absent", "own"]
"""Of several pages, the earliest grade decides. The writer's `own` count or label is no fault."""
_FROM_TODAY = re.compile(r"(?i)\b(?:[a-z]+day|tomorrow|ago|planned|(?:last|this|next) (?:year|month|week))\b")
_MOST_PAIRED = 40
_MOST_FIGURES = 60


class Finding(Struct, frozen=True):
    grade: Grade
    found: Mention | None = None
    """The figure that confirms it, the one that stands in its place, or the same one elsewhere."""
    why: str = ""
    """Where the page has its value, what it says of that instead."""

    @property
    def public(self) -> Literal["confirmed", "unconfirmed", "wrong"]:
        return self.grade if self.grade == "confirmed" or self.grade == "unconfirmed" else "wrong"

    @property
    def is_settled(self) -> bool:
        return self.grade in ("confirmed", "own")

    def explained(self, claimed: Mention) -> str:
        if self.why or not (self.found and self.grade == "contradicted"):
            return f"{claimed.figure.text} {self.why}".strip()
        rival = self.found.figure
        has_scale = rival.is_headed and 1 not in rival.scales
        scale = notation.SCALE_NAMES.get(rival.scales[0], "") if has_scale else ""
        return f"{claimed.figure.text} (it gives {rival.text}{scale})"


def outcomes(passages: Passages) -> list[Finding]:
    """One for each of the sentence's figures. Two that it compares must be in the page's order."""
    if passages.copied is not None:
        return [Finding("confirmed", replace(each, place=passages.copied)) for each in passages.claimed]
    if len(passages.claimed) > _MOST_FIGURES:  # each is weighed against the others
        first = Finding("unconfirmed", why=f"among more than {_MOST_FIGURES} figures in one sentence")
        return [first, *(Finding("unconfirmed") for _ in passages.claimed[1:])]
    found = {each: _outcome(each, passages) for each in passages.claimed}
    levels = {
        m: own.found
        for m, own in found.items()
        if own.found and own.grade == "confirmed" and m.figure.is_amount
    }
    for one, other in pairwise(levels):
        ours, theirs = changes.in_order(one, other), changes.in_order(levels[one], levels[other])
        is_pair = {one.figure.role, other.figure.role} in ({""}, {"from", "to"})
        if is_pair and ours and theirs and levels[ours[0]] is not theirs[0]:
            found[other] = Finding("unconfirmed", levels[other], "in that order")
    return list(found.values())


def _outcome(claimed: Mention, passages: Passages) -> Finding:
    figure, doubt = claimed.figure, None
    for found in passages.candidates(figure):
        why = objections.against(claimed, found, passages)
        if not why and passages.speaks_of(claimed, found):
            return Finding("confirmed", found)
        doubt = doubt or Finding("unconfirmed", found, why)
    if figure.is_amount and not doubt and (part := _in_parts(figure, passages)):
        return Finding("confirmed", part)
    if not (claimed.is_guess and doubt) and (rival := rivals.certain(claimed, passages)):
        why = objections.conflict(claimed, rival) if has(rival, figure) else ""
        return Finding("contradicted", rival, why)
    if figure.is_own:
        beside = passages.near if figure.kind == "label" else passages.mentions(passages.rests_on)
        rival = rivals.in_its_place(claimed, passages.claimed, beside)
        return Finding("unconfirmed", rival) if rival else Finding("own")
    return _beyond_the_evidence(claimed, passages, doubt)


def _in_parts(figure: Figure, passages: Passages) -> Mention | None:
    """ "3 out of 5" may stand as its 3 and its 5."""
    for unit in passages.rests_on:
        places = [passages.having(each, [unit]) for each in figure.parts]
        if places and all(places):
            return places[0][0]
    return None


def _beyond_the_evidence(claimed: Mention, passages: Passages, doubt: Finding | None) -> Finding:
    """For a figure that the evidence neither confirms nor contradicts."""
    figure = claimed.figure
    other = passages.elsewhere(figure)
    if other and has(other, figure) and _may_stand_apart(claimed, other, passages):
        return Finding("confirmed", other)
    if other and figure.days and figure.parts and not passages.elsewhere(figure.parts[0]):
        other = doubt = None  # its year is nowhere
    if doubt:
        return doubt
    if other and not passages.quoted:
        return Finding("unconfirmed", other)
    if _may_be_worked_out(claimed, passages):
        return Finding("unconfirmed")
    # A page's $96.3 million is worth showing for $96.3 billion.
    return Finding("absent", passages.with_digits(figure) if figure.is_rare else None)


def _may_stand_apart(claimed: Mention, other: Mention, passages: Passages) -> bool:
    """A date or a name may come from anywhere on the page, unless the evidence has another."""
    figure = claimed.figure
    if figure.is_amount or figure.kind in ("time", "rank") or objections.against(claimed, other, passages):
        return False
    evidence = passages.mentions(passages.quoted or passages.rests_on[:1])
    given = (part for each in evidence for part in (each.figure, *each.figure.parts))
    rivalling = (each for each in given if match.is_comparable(figure, each))
    return all(any(has(own, each) for own in passages.claimed) for each in rivalling)


def _may_be_worked_out(claimed: Mention, passages: Passages) -> bool:
    """Whether it may be a sum, mean, count, share, change, conversion or span of time."""
    figure = claimed.figure
    if figure.times:  # it may be counted from another date, as "on Tuesday" is
        is_dated = _dates(passages) or (figure.parts and passages.elsewhere(figure.parts[0]))
        return bool(is_dated and _FROM_TODAY.search(passages.index.text_of(passages.rests_on[:2])))
    if not figure.is_amount:
        return figure.kind != "time"
    if _follows_from_others(claimed, passages):
        return True
    if passages.quoted and (figure.is_change or sum(each.figure.is_amount for each in passages.claimed) < 3):
        return False
    if "duration" in figure.unit and len(_dates(passages)) > 1:
        return True
    return _has_operands(claimed, passages)


def _dates(passages: Passages) -> list[Figure]:
    given = (each.figure for each in (*passages.near, *passages.ledger.about))
    return [each for each in given if each.times or each.kind == "time"]


def _is_share(claimed: Mention) -> bool:
    _, after = claimed.sides
    return claimed.figure.kind == "share" or (claimed.figure.is_percent and after.split()[:1] == ["of"])


def _follows_from_others(claimed: Mention, passages: Passages) -> bool:
    """Whether a change, a share or a conversion in brackets would give this very value."""
    figure, known = claimed.figure, [*passages.claimed, *passages.near][:_MOST_PAIRED]
    wholes = known if _is_share(claimed) else passages.claimed
    if changes.is_change_of(claimed, known) or changes.is_share_of(figure, wholes):
        return True
    before, _ = claimed.sides
    return before.endswith("(") and any(
        match.is_convertible(figure, each.figure) for each in passages.claimed
    )


def _has_operands(claimed: Mention, passages: Passages) -> bool:
    """Whether the nearest passages have amounts that it may be made of."""
    figure = claimed.figure
    amounts = [each.figure for each in passages.near if each.figure.is_amount and not each.figure.is_own]
    alike = [each for each in amounts if match.is_comparable(figure, each)]
    if any(match.is_within(figure, each) for each in alike):
        return True
    if not any(each.unit for each in alike) and any(match.is_convertible(figure, each) for each in amounts):
        return True
    if any(map(passages.index.grid_of, passages.nearest)):
        is_worked = figure.is_change or _is_share(claimed) or rivals.is_worked(claimed, passages.terms)
        return is_worked or rivals.is_of_several_rows(claimed, passages)
    before, after = claimed.sides
    said = set(words.terms(f"{before[-60:]} {after[:30]}"))  # in prose, a word such as "total" must be near
    operands = amounts if figure.is_percent or said & words.stems("ratio") else alike
    return (figure.is_change or rivals.is_worked(claimed, said)) and len(operands) > 1
