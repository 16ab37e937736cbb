"""The counts that a sentence gives a formula the right to use: those it states, and those of its periods."""

import re
from collections.abc import Sequence

from polyroute.figures.model import Number

_IN_ONE = {
    ("second", "minute"): (60,),
    ("minute", "hour"): (60,),
    ("hour", "day"): (24, 8),
    ("day", "week"): (7, 5),
    ("day", "month"): (30,),
    ("day", "year"): (360, 365),
    ("week", "fortnight"): (2,),
    ("week", "month"): (4,),
    ("week", "year"): (52,),
    ("fortnight", "year"): (26,),
    ("month", "quarter"): (3,),
    ("month", "year"): (12,),
    ("quarter", "year"): (4,),
    ("year", "decade"): (10,),
}
_PERIODS = {
    name: re.compile(rf"\b(?:{name}|{others})", re.IGNORECASE)
    for name, others in {
        "second": "sekunde",
        "minute": "minuto",
        "hour": r"hr\b|stunde|heure|hora",
        "day": r"daily|nights?\b|tag\b|täglich|jours?\b|día",
        "week": "woche|wöchentlich|semaine|semana",
        "fortnight": "biweekly",
        "month": r"mo\b|monat|mois|mensu|mes\b",
        "quarter": r"q[1-4]\b|quartal|trimestr",
        "year": r"annu|yr\b|jahr|jährlich|par an\b|año",
        "decade": "jahrzehnt",
    }.items()
}
_WORDS = {
    count: re.compile(rf"\b(?:{words})\b", re.IGNORECASE)
    for count, words in {
        2: r"twice|doubl\w+|hal[fv]\w*|both|pair|couple|round trip",
        3: r"thrice|tripl\w+|trebl\w+|thirds?",
        4: r"quadrupl\w+",
        5: "fifths?",
        10: "tenths?",
        12: "dozen",
    }.items()
}


def warranted(sentence: str, others: Sequence[Number], source: str) -> set[float]:
    """`others` are the sentence's figures but the result, and `source` is the text that has the operand."""
    parts = [part for each in others for part in (each, *each.parts)]
    stated = {each.value for each in parts if each.is_amount and each.is_bare}
    stated |= {count for count, words in _WORDS.items() if words.search(sentence)}
    years = [each.value for each in parts if each.kind == "year"]
    stated |= {max(years) - min(years) + extra for extra in (0, 1)} if years else set()
    said = _periods(sentence)
    known = said | (_periods(source) or {"year"})  # an amount without a period is most often a year's
    implied = {n for pair, each in _IN_ONE.items() if said & {*pair} and known >= {*pair} for n in each}
    return stated | implied | {one * other for one in stated for other in implied}


def _periods(text: str) -> set[str]:
    return {name for name, words in _PERIODS.items() if words.search(text)}
