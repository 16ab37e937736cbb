"""What code may say of a figure: the page confirms it, contradicts it, leaves it open, or lacks it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from polyroute.checking import rivals
from polyroute.checking.passages import Passages, has, telling
from polyroute.figures import derivation, match, notation, words
from polyroute.figures.lexicon import WORDS, either
from polyroute.figures.mentions import Mention
from polyroute.figures.words import stems

Grade = Literal["confirmed", "contradicted", "unconfirmed", "absent", "own"]
"""Of several pages, the one with the earliest grade decides. The writer's `own` count or label is no fault."""
_NAME = re.compile(rf"\b[A-Z][\w&]+(?='s\b| {either(WORDS['doing'])}\b)")
_CAPITALS = re.compile(r"\b[A-Z][a-z]{2,}")
_TOLD_FROM_TODAY = re.compile(
    r"(?i)\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|yester|to)day|tomorrow|ago|(?:last|this|next) (?:year|month|week))\b"
)


class Outcome(Struct, frozen=True):
    grade: Grade
    found: Mention | None = None
    """The figure that confirms it, the one that stands in its place, or the same one elsewhere."""
    why: str = ""
    """Where the page has its value, what it says of that instead."""

    @property
    def is_wrong(self) -> bool:
        return self.grade in ("contradicted", "absent")

    def explained(self, claimed: Mention) -> str:
        said = claimed.figure.text
        rival = self.found.figure if self.found and self.grade == "contradicted" else claimed.figure
        scale = (
            notation.SCALE_NAMES.get(rival.scales[0], "")
            if self.found and self.found.is_cell and rival.text[-1] in "0123456789)"
            else ""
        )
        gives = f"(it gives {rival.text}{scale})" if rival.text != said and not self.why else ""
        return " ".join(filter(None, [said, self.why, gives]))


class Weighing:
    """A sentence's figures beside one page."""

    def __init__(self, claimed: Sequence[Mention], passages: Passages, known: str = "") -> None:
        """`known` is what else says whose page it is, such as its file's name."""
        self._claimed, self._passages, self._known = claimed, passages, known

    @cached_property
    def _near(self) -> list[Mention]:
        return self._passages.mentions(self._passages.nearest)

    def outcome(self, claimed: Mention) -> Outcome:
        passages, figure = self._passages, claimed.figure
        doubt = None
        for found in passages.candidates(figure):
            why = self._objection(claimed, found)
            if not why and self._is_same_thing(claimed, found):
                return Outcome("confirmed", found)
            doubt = doubt or Outcome("unconfirmed", found, why)
        if (
            figure.kind == "share"
            and figure.parts
            and all(passages.having(each, passages.nearest) for each in figure.parts)
        ):
            return Outcome("confirmed", passages.having(figure.parts[0], passages.nearest)[0])
        if not (claimed.is_guess and doubt) and (
            rival := rivals.certain(claimed, self._claimed, self._near, passages)
        ):
            return Outcome(
                "contradicted", rival, self._conflict(claimed, rival) if has(rival, figure) else ""
            )
        if figure.is_own:
            rival = rivals.in_its_place(claimed, self._claimed, passages.mentions(passages.rests_on))
            return Outcome("unconfirmed", rival) if rival else Outcome("own")
        other = passages.elsewhere(figure)
        if other and not figure.is_amount and figure.kind != "time" and self._may_stand_apart(claimed, other):
            return Outcome("confirmed", other)
        if doubt or (other and not passages.quoted):
            return doubt or Outcome("unconfirmed", other)
        return Outcome("unconfirmed" if self._may_be_worked_out(claimed) else "absent")

    def _conflict(self, claimed: Mention, found: Mention) -> str:
        if lacking := found.excludes(claimed.times):
            part = max(part for part, _ in lacking)
            said, own = (
                sorted(value for name, value in each.times if name == part) for each in (claimed, found)
            )
            lead = "" if part == "year" else f"{part} "
            return f"for {lead}{said[0]}, but for {lead}{own[0]}"
        return match.conflict(claimed.figure, found.figure)

    def _objection(self, claimed: Mention, found: Mention) -> str:
        """Why a figure that has the claimed value does not confirm it."""
        figure, its = claimed.figure, found.figure
        if conflict := self._conflict(claimed, found):
            return conflict
        if len(its.days) > 1 and its.text != figure.text:
            return "for certain, as its date may have the day or the month first"
        if figure.days and figure.parts and not its.parts and not self._passages.elsewhere(figure.parts[0]):
            return "in that year"
        if (
            figure.is_money
            and figure.size == its.value >= 1000
            and its.scales[-1] > 1
            and " per " not in claimed.clause
        ):
            return "without the table's scale"
        beside = [*self._near, *self._passages.ledger.mentions(found.place)]
        if rivals.went_otherwise(claimed, found, beside):
            return "in that direction"
        if rivals.is_misplaced(claimed, found, beside, self._passages):
            return "in that row and column" if found.is_cell else "for that"
        return self._of_another(claimed, found) if figure.is_amount else ""

    @cached_property
    def _whose(self) -> str:
        index = self._passages.index
        return f"{self._known}\n{index.page.title}\n{index.units[0][:200]}"

    def _of_another(self, claimed: Mention, found: Mention) -> str:
        """Whether the sentence gives the figure to one, and the page to another."""
        passages = self._passages
        context = passages.around(found.place) | set(words.terms(self._whose))
        for other in self._claimed if claimed.is_cell else ():
            ours, theirs = (telling(frozenset().union(*each.column)) for each in (claimed, other))
            if (
                ours - theirs
                and theirs - ours
                and (theirs - ours) <= context
                and not (ours - theirs) & context
            ):
                return "for that column"
        for name in _NAME.findall(claimed.clause.partition(" _ ")[0]):
            terms = set(words.terms(name))
            if terms and not terms & context and not any(map(passages.index.ranking.holding, terms)):
                text = f"{self._whose}\n{passages.index.units[found.place]}"
                if telling(words.terms(" ".join(_CAPITALS.findall(text)))) - passages.terms:
                    return f"for {name}"
        return ""

    def _is_same_thing(self, claimed: Mention, found: Mention) -> bool:
        """A number alone does not make a passage speak of what the sentence does."""
        passages = self._passages
        if found.place in passages.given or passages.said & passages.around(found.place):
            return True
        others = (each.figure for each in self._claimed if each is not claimed and not each.figure.is_own)
        return not passages.said or any(passages.having(each, [found.place]) for each in others)

    def _may_stand_apart(self, claimed: Mention, other: Mention) -> bool:
        """A date or a name may come from anywhere on the page, unless the evidence has another."""
        figure, passages = claimed.figure, self._passages
        if self._objection(claimed, other) if other.place >= 0 else False:
            return False
        evidence = passages.mentions(passages.rests_on[:1] if not passages.quoted else passages.quoted)
        given = [part for each in evidence for part in (each.figure, *each.figure.parts)]
        rivalling = [each for each in given if match.is_comparable(figure, each)]
        return all(any(has(own, each) for own in self._claimed) for each in rivalling)

    def _may_be_worked_out(self, claimed: Mention) -> bool:
        """Whether it may be a sum, mean, count, share, change, conversion or span of time."""
        figure, passages = claimed.figure, self._passages
        if not figure.is_amount:
            is_told = figure.times and _TOLD_FROM_TODAY.search(passages.index.text_of(passages.rests_on[:2]))
            return bool(is_told) or figure.kind in ("rank", "label")
        if passages.quoted and sum(each.figure.is_amount for each in self._claimed) < 3:
            return derivation.is_change_of(claimed, self._near[:40]) or derivation.is_share_of(
                claimed, self._near[:40]
            )
        before, _, after = claimed.clause.partition(" _ ")
        beside = set(words.terms(" ".join([*before.split()[-8:], *after.split()[:4]])))
        if (
            figure.is_change
            or figure.kind == "share"
            or beside & stems("worked")
            or (figure.is_percent and after.startswith("of "))
        ):
            return True
        if (
            "duration" in figure.unit
            and sum(bool(each.figure.times) or each.figure.kind == "time" for each in self._near) > 1
        ):
            return True
        family = {measure.partition(":")[0] for measure in figure.unit if ":" in measure}
        for found in (each.figure for each in self._near):
            is_other_unit = family & {
                measure.partition(":")[0] for measure in found.unit
            } and not match.ratios(figure, found)
            if match.is_within(figure, found) or (is_other_unit and found.value != figure.value):
                return True
        return rivals.is_of_several_rows(claimed, self._near, passages)
