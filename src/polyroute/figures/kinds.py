"""Tells bare digits apart by their place: a count, a year, a rank, a version or part of a name."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from polyroute.figures import labels
from polyroute.figures.dates import full_year
from polyroute.figures.model import NO_UNIT, Kind, Number
from polyroute.figures.words import UNSPACED

NAME_BEFORE = re.compile(rf"(?:[^\W\d_{UNSPACED}\uac00-\ud7af]|[A-Z]-)$")
_SHORT_YEAR_BEFORE = re.compile(r"(?: '|\b(?:FY|CY|[1-4]Q|[12]H) ?'?|\b[QH][1-4]['/])$")
_VERSION_BEFORE = re.compile(r"\b(?:[Vv]ersions? |[Vv]er\. ?|[Rr]elease |[vV])$")
# A product's name and its version, as in "needs Python 3.10".
_PRODUCT_BEFORE = re.compile(r"(?:[a-z,] [A-Z][A-Za-z]+|[a-z][A-Z]+)[ -]$")
_LABEL_BEFORE = re.compile(r"\b(?:stage|phase|type|level|grade|tier|class|scope|article|step|series) $", re.I)
# "in 2000", "the 2000 census", "its 2000 sales", "Acme's 2000 sales"
_DATING_BEFORE = re.compile(
    r"(?:^|[-(/.,:;|] ?|'s |\b(?:in|the|a|an|its|their|his|her|our|since|until|till|before|after|during|for|"
    r"by|from|to|and|or|on|of|than|between|through|fiscal|year|early|late|mid|[A-Z]\w*) )$",
)
_COUNTED = re.compile(
    r"\+? (?:[a-z-]+ )?(?:people|persons|men|women|children|staff|employees|workers|students|patients|users|"
    r"customers|members|participants|respondents|residents|jobs|homes|units|copies|troops|soldiers|visitors)\b"
    r"|[人名명]"
)
_PLURAL = re.compile(
    r" (?!\w*(?:[siu]s|as|sales|results|revenues|earnings|levels|figures|prices)\b)[a-z]{3,}s\b"
)
_HOLDS = re.compile(
    r"\b(?:ha(?:s|d|ve)|with|sold|sells?|employ\w*|buil[dt]s?|made|opened|hired|shipped|holds?|owns?|runs?) $"
)


def is_year(digits: str) -> bool:
    return len(digits) == 4 and digits.isdigit() and 1500 <= int(digits) <= 2100


def dotted(number: Number) -> Iterator[Number]:
    """Digits whose separators make no number: a version, as 1.2.3, or a list, as 4,5,6."""
    parts = re.split("[.,]", number.text)
    if "," not in number.text and not any(map(is_year, parts)):
        yield replace(number, kind="version")
        return
    for part in parts:
        yield replace(number, text=part, value=float(part[:15]), kind="year" if is_year(part) else "name")


def by_its_place(number: Number) -> Number:
    before, digits, after = number.before[-24:], number.text, number.after
    kind: Kind = "quantity"
    if len(digits) == 2 and digits.isdigit() and _SHORT_YEAR_BEFORE.search(before):
        return replace(number, value=full_year(digits), kind="year", unit=NO_UNIT)
    if _VERSION_BEFORE.search(before) and not is_year(digits):
        kind = "version"
    elif is_year(digits):
        if re.match(r"'?s\b", after) and digits.endswith("0"):
            return replace(number, kind="year", step=100 if digits.endswith("00") and digits < "1900" else 10)
        kind = "quantity" if _is_count(number) else "year"
    elif NAME_BEFORE.search(before) or _LABEL_BEFORE.search(before):
        kind = "version" if "." in digits and before[-1] != " " and not number.unit[0] else "name"
    elif not number.unit[0] and (labels.is_label(number) or _is_product_version(digits, before)):
        kind = "name"
    elif re.match(r"(?:st|nd|rd|th)\b", after):
        kind = "ordinal"
    return number if kind == "quantity" else replace(number, kind=kind, unit=NO_UNIT)


def _is_product_version(digits: str, before: str) -> bool:
    return bool(re.fullmatch(r"\d\d?\.\d\d?", digits) and _PRODUCT_BEFORE.search(before))


def _is_count(number: Number) -> bool:
    """ "2000 people" and "sold 2000 bikes" are counts; "in 2000 people moved" and "2000 sales" are not."""
    before, after = number.before, number.after
    if _COUNTED.match(after):
        return not re.search(
            r"\b(?:in|since|until|before|after|during|by|the|fiscal) $", before, re.IGNORECASE
        )
    counts = number.hedge or _HOLDS.search(before) or not _DATING_BEFORE.search(before)
    return bool(counts and (number.unit[0] or _PLURAL.match(after)))
