"""The value of digits as they are written: separators and exponents."""

import re

DIGITS = r"\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
# After the digits: E+04, × 10^-5 or, after a 10, ^6.
_EXPONENT = re.compile(
    r"(?:[eE]| ?[x×·] ?10 ?\^ ?[({]?|(?P<power>(?<=(?<![\d.,])10)\^[({]?))([-+]?\d\d?)(?!\w)"
)


def value_of(digits: str, decimal_comma: bool) -> tuple[float, float] | None:
    """The value and the place of the last digit; None if the separators make no number."""
    if digits.isdigit():
        return float(digits[:60]), 1.0
    digits = re.sub("[ ']", "", digits)
    marks = re.findall("[.,]", digits)
    whole, fraction = digits, ""
    if marks and marks.count(marks[-1]) == 1:
        head, _, tail = digits.rpartition(marks[-1])
        could_group = len(marks) == 1 and len(tail) == 3 and 0 < len(head) <= 3 and int(head) > 0
        if not could_group or (marks[-1] == ",") == decimal_comma:
            whole, fraction = head, tail
    if re.search("[.,]", whole) and not re.fullmatch(r"\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}", whole):
        return None
    fraction = fraction[:30]
    return float(f"{re.sub('[.,]', '', whole)[:60] or 0}.{fraction or 0}"), 10.0 ** -len(fraction)


def exponent_at(text: str, end: int) -> tuple[float, int]:
    """By what the digits that end there are multiplied, and where that ends."""
    found = _EXPONENT.match(text, end)
    return (10.0 ** (int(found[2]) - bool(found["power"])), found.end()) if found else (1.0, end)
