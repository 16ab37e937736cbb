"""Makes a sentence false by changing one of its figures, to test a verifier with."""

import re
from collections.abc import Iterator

_DIGITS = re.compile(r"(?<![\w.,/-])[0-9]+(?:[.,][0-9]+)*")


def variants(sentence: str) -> Iterator[str]:
    """The sentence with one figure changed, far beyond any rounding: amounts first, then years."""
    for match in sorted(_DIGITS.finditer(sentence), key=lambda match: _is_year(match[0])):
        digits = match[0]
        for shift in (4, 6, 3):
            if _is_year(digits):
                changed = str(int(digits) - shift - 3)
            else:
                place = len(digits) - len(digits.lstrip("0.,")) if digits.strip("0.,") else 0
                changed = f"{digits[:place]}{(int(digits[place]) + shift - 1) % 9 + 1}{digits[place + 1 :]}"
            yield sentence[: match.start()] + changed + sentence[match.end() :]


def _is_year(digits: str) -> bool:
    return bool(re.fullmatch(r"(?:19|20)\d\d", digits))
