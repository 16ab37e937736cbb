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
_CODE = re.compile(r"[a-z\d]+(?:(?:[-/]|(?<=\d) (?=\d))[a-z\d]+)*")  # INV-2024-0042, DE89 3704 0044
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫円元]|[A-Z]{3}"
NUMBER = re.compile(
    rf"[-(]?(?P<before>(?:{_CURRENCY}) ?)?-?(?P<digits>\d(?:[\d.,' ]*\d)?)"
    rf"(?P<word> [^\W\d]{{4,}}\.?|(?(before) ?(?i:bn|[kmb])|(?!)))??(?P<after> ?(?:{_CURRENCY}|%))?\)?"
)
"""An answer that is one number. Its `word` is a scale or a currency."""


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
    # Where the answer's own numbers tell their decimal mark, it need not be the file's.
    styles = values.settled_style(words.DIGITS.findall(answer))
    comma = styles.pop() if len(styles) == 1 else index.decimal_comma
    sentence = Sentence("", answer, context=(question,))
    claimed = proofs.stated(sentence, comma)
    if doubts := _doubts(sentence, claimed, quotes, units, index) or _miscopied(answer, claimed, quotes):
        raise Unproven("its quote does not give it", listed(doubts, 4))
    sentences, value = tuple(index.units[unit] for unit in units), _value(answer, claimed, comma, index)
    return CheckedAnswer(
        question, answer, tuple(quotes), index.locator(units), "quoted", "", sentences, value
    )


def _doubts(
    sentence: Sentence, claimed: Sequence[Mention], quotes: Sequence[str], units: Sequence[int], index: Index
) -> list[str]:
    answer, (question,) = sentence.text, sentence.context
    if rows := list(filter(index.grid_of, units)):
        # The quote picks out the row, and the question the column. Words are too weak to overrule the row.
        present = set(words.terms(index.text_of(index.with_heads(rows))))
        sentence.header = " ".join(each for each in question.split() if present & {*words.terms(each)})
    proof = proofs.proof(sentence, claimed, Cited(index.page.url, units=units, known=question), index)
    # A name from a sentence with a "not" denies nothing; the same sentence without it does.
    opposite = set(words.terms(proof.opposite.text)) if proof.opposite else set()
    doubts = ["the file says the opposite"] if words.share(opposite, set(words.terms(answer))) > 0.7 else []
    text = "\n".join(quotes)
    if rows:  # one may be quoted as CSV
        text += "\n" + text.replace(",", " , ")
    quoted, asked = set(words.tokens(text)), set(words.tokens(question))
    has_sign = re.search("[-(]", words.plain(answer))
    for each, finding in zip(claimed, proof.outcomes, strict=True):
        if not _is_given(each, finding, quoted | asked if each.figure.times else quoted, answer):
            doubts.append(finding.explained(each))
        elif finding.found and not has_sign and _is_in_the_red(finding.found, index):
            doubts.append(f"{each.figure.text} without its brackets or its minus sign")
    return doubts


def _is_in_the_red(found: Mention, index: Index) -> bool:
    """As accounts write a negative sum: `Balance: ($45.10)`, or `45.10-`."""
    figure, text = found.figure, words.plain(index.units[found.place])
    digits = re.escape("".join(words.DIGITS.findall(figure.text)[:1]))
    in_brackets = rf"(?:^|[:|]) *\([^\d\s()]{{0,3}} ?{digits} ?%?\) *(?:$|[|.])"
    is_signed = re.search(rf"{in_brackets}|(?<![\d.,-]){digits}-(?: ?\||\.?$)", text)
    return bool(is_signed) and figure.kind == "amount" and text.count(figure.text) < 2


def _miscopied(answer: str, claimed: Sequence[Mention], quotes: Sequence[str]) -> list[str]:
    """The codes that no quote has whole. A date or a quantity may be written in another way."""
    text, quoted = words.plain(answer).lower(), words.plain("\n".join(quotes)).lower()
    longer = [each for each in _CODE.findall(text) if not each.isdigit()]
    for figure in (each.figure for each in claimed if each.figure.kind != "label"):
        own = figure.text.lower()
        is_in_a_code = any(own in code and own != code for code in longer)
        if figure.unit or figure.span or not (is_in_a_code or "/" in own) or figure.days:
            text = text.replace(own, " ; ", 1)
    codes = (each for each in _CODE.findall(text) if re.search(r"\d", each))
    whole = r"(?<![a-z\d])(?<![a-z\d][-/]){}(?![-/]?[a-z\d])"
    return [each for each in codes if not re.search(whole.format(re.escape(each)), quoted)]


def _is_given(claimed: Mention, finding: Finding, quoted: set[str], answer: str) -> bool:
    """The checker confirms a rounded figure too, and one that stands beside the quote."""
    figure, its = claimed.figure, finding.found.figure if finding.found else claimed.figure
    if finding.grade == "own" and figure.text.lower() == "one" and "one of" in answer.lower():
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


def _value(answer: str, claimed: Sequence[Mention], decimal_comma: bool, index: Index) -> float | str | None:
    """Only where a cell can show all that the answer says."""
    column, figures = values.typed([answer], decimal_comma), [each.figure for each in claimed]
    if column.kind == "date":
        is_a_day = len(figures) == 1 and len(figures[0].days) == 1 and figures[0].days[0].day
        return column.values[0] if is_a_day and len(str(column.values[0])) == len("2024-03-01") else None
    is_open = _POINT_OR_THOUSANDS.search(answer) and not decimal_comma
    if is_open and values.settled_style(words.DIGITS.findall(index.page.text)) != {False}:
        return None
    is_plain = all(each.is_money or "%" in answer for each in column.units) and not column.doubts
    is_number = column.kind == "number" and NUMBER.fullmatch(words.plain(answer))
    return column.values[0] if is_number and is_plain else None
