"""A short answer to a question, held against its quotes. No model judges it, so a doubt is a fault."""

import math
import re
from collections.abc import Sequence

from polyroute.checking import proofs
from polyroute.checking.claims import CheckedAnswer
from polyroute.checking.outcomes import Finding
from polyroute.checking.proofs import Cited
from polyroute.citations.sentence import Sentence
from polyroute.figures import match, words
from polyroute.figures.mentions import Mention
from polyroute.formats.text import listed, one_line
from polyroute.sources.index import Index
from polyroute.sources.queries import values

_LONGEST = 2000
_POINT_OR_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\d.,])")


class Unproven(Exception):
    def __init__(self, reason: str, detail: str = "") -> None:
        """`detail` may have the model's words."""
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason


def checked(question: str, answer: str, quotes: Sequence[str], index: Index) -> CheckedAnswer:
    """Raises `Unproven`."""
    if not quotes:
        raise Unproven("it came with no quote")
    if max(len(answer), sum(map(len, quotes)) / 4) > _LONGEST:
        raise Unproven("it is too long for a cell", "give a short answer, and only the sentences that say it")
    units: list[int] = []
    for quote in quotes:
        if not (found := index.find(quote, f"{question} {answer}")):
            nearest = one_line(index.text_of(index.best(quote, 1)))
            beside = f"; its nearest is “{nearest}”" if nearest else ""
            raise Unproven("its quote is not in the file", f"“{one_line(quote)}”{beside}")
        units += found
    units, quotes = sorted(set(units)), [" ".join(each.split()) for each in quotes]
    quoted = set(words.tokens("\n".join([*quotes, *(each.replace(",", " , ") for each in quotes)])))
    # Where the answer's own numbers tell their decimal mark, it need not be the file's.
    styles = values.settled_style(words.DIGITS.findall(answer))
    comma = styles.pop() if len(styles) == 1 else index.decimal_comma
    if doubts := _doubts(question, answer, quoted, units, index, comma):
        raise Unproven("its quote does not give it", listed(doubts, 4))
    sentences, value = tuple(index.units[unit] for unit in units), _value(answer, comma, index)
    return CheckedAnswer(
        question, answer, tuple(quotes), index.locator(units), "quoted", "", sentences, value
    )


def _doubts(
    question: str, answer: str, quoted: set[str], units: Sequence[int], index: Index, comma: bool
) -> list[str]:
    sentence = Sentence("", answer, context=(question,))
    claimed = proofs.stated(sentence, comma)
    if rows := list(filter(index.grid_of, units)):
        # The quote picks out the row, and the question the column. Words are too weak to overrule the row.
        present = set(words.terms(index.text_of(index.with_heads(rows))))
        sentence.header = " ".join(each for each in question.split() if present & {*words.terms(each)})
    proof = proofs.proof(sentence, claimed, Cited(index.page.url, units=units, known=question), index)
    asked, rest = set(words.tokens(question)), words.plain(answer)
    # A name from a sentence with a "not" denies nothing; the same sentence without it does.
    opposite = set(words.terms(proof.opposite.text)) if proof.opposite else set()
    doubts = ["the file says the opposite"] if words.share(opposite, set(words.terms(answer))) > 0.7 else []
    for each, finding in zip(claimed, proof.outcomes, strict=True):
        if not _is_given(each, finding, quoted | asked if each.figure.times else quoted, answer):
            doubts.append(finding.explained(each))
        rest = rest.replace(each.figure.text, " ", 1)
    # The digits of a code, such as an account's number, are no figure.
    return doubts + [each for each in words.tokens(rest) if re.search(r"\d", each) and each not in quoted]


def _is_given(claimed: Mention, finding: Finding, quoted: set[str], answer: str) -> bool:
    """The checker confirms a rounded figure too, and one that stands beside the quote."""
    figure, its = claimed.figure, finding.found.figure if finding.found else claimed.figure
    if finding.grade == "own" and figure.text.lower() == "one" and " " in answer:  # as in "one of them"
        return True
    if not (finding.is_settled and any(_telling(each.text) <= quoted for each in (figure, its))):
        return False
    if figure.kind == "label":
        return _telling(figure.text) <= quoted
    is_exact = any(math.isclose(size, figure.value) for size in match.sizes(figure, its))
    return is_exact or figure.kind != "amount" or _telling(figure.text) <= quoted


def _telling(figure: str) -> set[str]:
    """Its digits or, if it has none, its words."""
    tokens = set(words.tokens(figure))
    return {each for each in tokens if each[0].isdigit()} or tokens


def _value(answer: str, decimal_comma: bool, index: Index) -> float | str | None:
    is_open = _POINT_OR_THOUSANDS.search(answer) and not decimal_comma
    if is_open and values.settled_style(words.DIGITS.findall(index.page.text)) != {False}:
        return None
    column = values.typed([answer], decimal_comma)
    is_plain = all(each.is_money or each.is_percent for each in column.units) and not column.doubts
    if column.kind == "date":  # a month alone would gain a day
        return column.values[0] if len(words.tokens(answer)) > 2 or "." in answer else None
    return column.values[0] if column.kind == "number" and is_plain else None
