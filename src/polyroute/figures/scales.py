"""Scales that are declared once for many figures: "(in millions)", `Sales ($M)`, `£'000`."""

import re

from polyroute.figures import languages, numbers, subjects
from polyroute.figures.languages import LETTER_SCALES
from polyroute.figures.words import plain

WORDS = {1e3: "thousand", 1e6: "million", 1e9: "billion", 1e12: "trillion"}
_MONEY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|chf|sek|nok|dkk|aud|cad|jpy|inr|rs\.?))"
# What a scale word follows when it declares: "in ", "(", "$ ", "单位: ".
_LEAD = re.compile(
    rf"(?:\bin ?|\b(?:en|em|w|в) |\(|(?:単位|单位|단위) ?: ?|{_MONEY} ?'?)"
    rf"(?:{_MONEY} ?|u\.?s\.? ?\$ ?)?(?=[^\W\d])",
    re.IGNORECASE,
)
_SHORT = re.compile(
    rf"\b(?P<plural>thousand|million|billion)s"
    rf"(?: of (?:\S+ )?(?:dollars|euros|pounds|yen|shares|units|{_MONEY})|\))"
    rf"|(?:{_MONEY} ?'?|\bin |\((?=\w+\)))(?P<letter>mm|(?<!\()[kmb])\b"
    r"|\b(?P<first>[kmt])(?:eur|usd|sek|chf|€)(?!\w)"
    rf"|(?:{_MONEY} ?|(?<!\d)'|\(|\bin )000(?:'?s)?\b",
    re.IGNORECASE,
)
_ROW_NUMBERS = re.compile(r"\W*(#|no\.?|nr\.?|rank)\W*", re.IGNORECASE)
_BARE = re.compile(r"[*$€£(+-]*[\d.,]+[)*]*")
_IN_BRACKETS = re.compile(r"\([^)]*\)|[%*]")


def declared(text: str, decimal_comma: bool = False) -> tuple[float, ...]:
    text = plain(text)
    found: list[float] = []
    for lead in _LEAD.finditer(text):
        style = languages.Style(decimal_comma, english=False)
        size, end = languages.scale_at(text, lead.end(), style) or (1, 0)
        size *= (languages.scale_at(text, end, style) or (1, 0))[0] if end else 1
        found += [size] if size >= 1000 else []
    for match in _SHORT.finditer(text):
        if match["plural"]:
            found += [size for size, word in WORDS.items() if word == match["plural"].lower()]
        else:  # German has TEUR for thousands of euros
            found.append(LETTER_SCALES[(match["letter"] or match["first"] or "k").lower().replace("t", "k")])
    return tuple(dict.fromkeys(found))


def with_column_units(header: str, row: str, *, labelled: bool = False) -> str:
    """A table row whose bare numbers carry the unit in their column's heading, as in `Sales ($M)`.

    With `labelled`, the heading itself follows, so that the check knows the column: `41 million (2024)`.
    The row's own number is left out, since no page would give it.
    """
    cells = row.split(" | ")
    for place, heading in enumerate(header.split(" | ")[: len(cells)]):
        if _ROW_NUMBERS.fullmatch(heading) and re.fullmatch(r"\W*\d{1,2}\W*", cells[place]):
            cells[place] = ""
            continue
        if _BARE.fullmatch(cells[place]) and not (cells[place].isdigit() and "year" in heading.lower()):
            scales = [WORDS[scale] for scale in declared(heading) if scale in WORDS]
            cells[place] += "%" if "%" in heading else f" {scales[0]}" if scales else ""
        if labelled and place and re.search(r"\d", cells[place]) and (label := _label(heading)):
            cells[place] += f" ({label})"
    return " | ".join(filter(None, cells))


def _label(heading: str) -> str:
    """A heading without its unit. One with other figures than a time is left out: they would be claimed."""
    found = numbers.read(heading, False)
    years = [value for part, value in subjects.times_in("", found) if part == "year"]
    if len(years) > 1 or any(each.is_amount for each in found):
        return ""
    kept = _IN_BRACKETS.sub(lambda part: part[0][1:-1] if re.search(r"\d{4}", part[0]) else "", heading)
    return " ".join(kept.split())
