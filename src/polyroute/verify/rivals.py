"""Where the page gives another figure for the same thing, a verifier's pointer must speak of that thing."""

from collections.abc import Iterator, Sequence

from polyroute.checking import check
from polyroute.checking.check import Support, Worked
from polyroute.figures import words
from polyroute.figures.rivals import with_synonyms
from polyroute.verify.rulings import Ruling


def is_beside_the_point(
    ruling: Ruling, supports: Sequence[Support], worked: Sequence[Worked], decimal_comma: bool
) -> bool:
    """Whether a figure rests on a sentence that has fewer of the claim's words than its rival's has.

    `supports` has, for each of the ruling's trials, its units and those that the verifier pointed to.
    """
    text = ruling.sentence.meaning
    # A formula of one figure is only a quote by another name.
    derived = {each.figure for each in worked if len({operand.figure for operand in each.operands}) > 1}
    for missing in (each for trial in ruling.trials for each in trial.missing):
        if not missing.rival or missing.figure not in ruling.lacking or missing.figure in derived:
            continue
        said = set(words.terms(text)) - set(words.terms(missing.figure))
        kept = list(_about(said, _shared(said, missing.found), ruling, supports))
        formulas = [each.formula for each in worked if each.figure == missing.figure]
        finding = check.examine(text, kept, decimal_comma, formulas)
        is_bad_formula = formulas and not finding.worked
        if is_bad_formula or any(each.figure == missing.figure for each in finding.missing):
            return True
    return False


def _about(said: set[str], least: int, ruling: Ruling, supports: Sequence[Support]) -> Iterator[Support]:
    for trial, support in zip(ruling.trials, supports, strict=True):
        index = support.index
        yield Support(
            index,
            [
                unit
                for unit in support.units
                if unit in trial.units or _shared(said, index.text_of(index.with_heads([unit]))) >= least
            ],
        )


def _shared(said: set[str], text: str) -> int:
    return len(said & with_synonyms(words.terms(text)))
