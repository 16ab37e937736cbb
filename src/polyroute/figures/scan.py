"""Finds the figures in a text."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from polyroute.figures import dates, joins, notation, qualifiers, spelled
from polyroute.figures.figure import Figure
from polyroute.figures.lexicon import CLDR, PERCENT, UNITS, WORDS, Unit, either
from polyroute.figures.notation import LETTER_SCALES, Style
from polyroute.figures.words import UNSPACED, plain, terms

# A score or a code, as 2-8-0, is one label.
_NUMBER = re.compile(
    rf"(?P<code>(?<![\d.,])\d+(?: ?- ?\d+){{2,}}(?![.,]?\d))|(?P<digits>{notation.DIGITS})|{spelled.PATTERN}",
    re.IGNORECASE,
)
_NO_AMOUNT = r"(?![\d%]|[.,]\d| ?(?:[mb]illion|per ?cent))"
_CLAUSE = rf"\d{{1,3}}(?:\.\d+)*+{_NO_AMOUNT}(?:\(\w{{1,3}}\))*"
# "(p. 12)", "sections 4.2 and 5(c)", "Tables 2 and 3", "; and (3) fares rose", "2) Fares", "Finding 2:",
# "COVID-19"
_NO_FIGURE = re.compile(
    rf"(?i:\b(?:sections|clauses|articles|chapters) |§§ ?){_CLAUSE}"
    rf"(?:(?:,? (?:and|or|to|&) |, |[-/]){_CLAUSE})*"
    rf"|(?i:\b(?:section|clause|chapter) ){_CLAUSE}"
    rf"(?: (?:and|or) (?=\d+\.\d){_CLAUSE}(?=[.,;)]))?|"
    r"(?:(?<!\w)(?=[A-Z]|[a-z]+\.)|\(|\b(?:see|[Aa]s|[Oo]n|[Ii]n|of|per|to|from) )"
    rf"(?i:{either(WORDS['references'])}) ?\d{{1,3}}(?:[-.]\d+)*{_NO_AMOUNT}"
    r"(?:(?:, \d)*,? (?:and|&) \d\d?(?=[,.)]| [a-z]+[^s ]\b))?"
    r"|(?:^|(?<=[:;,] )|(?<=\band )|(?<=\bor ))\(\d\d?\)(?= [^\W\d])(?! [mb]illion)"
    r"|^\W{0,3}\d\d?(?:(?:\.\d\d?)+\.?|[.):])(?= [A-Z][a-z])"
    rf"|(?i:^(?:key )?{either(WORDS['numbered'])} #?\d\d?(?:\.\d\d?)?(?=[:.)] | - )"
    rf"|\b{either(WORDS['fixed_names'])}(?!\d))"
)
_LETTER = re.compile(rf"( ?)({'|'.join(LETTER_SCALES)})(?![^\W_{UNSPACED}]|/[sh])", re.IGNORECASE)
_PERCENT_BEFORE = re.compile(rf"(?:(?<![\d)])(?<!\d )%|百分之|{either(CLDR.percent_before)} )$")
_GLUED = re.compile(rf"([^\W\d_{UNSPACED}\uac00-\ud7af]+|[A-Z]+-)$")
_NAME = re.compile(r"[A-Z]{2}-$")
_WORD_BEFORE = re.compile(r"([^\s(]+) #?$")
_SHORT_YEAR = re.compile(r"(?: '|\b(?:FY|CY|[1-4]Q|[12]H) ?'?|\b[QH][1-4]['/])$")
_PRODUCT = re.compile(r"(?:[a-z,] [A-Z][A-Za-z]+|[a-z][A-Z]+)[ -]$")  # "needs Python 3.10"
_NOUN = re.compile(
    r"\+?[ -](?:(?!(?:of|in|on|at|to|for|and|or|the|by|with|from|was|were)\b)[a-z-]+ )??"
    r"([a-z]{2,}[^\Wsu]s|people|men|women|children|staff)\b"
)


def figures(text: str, decimal_comma: bool = False) -> list[Figure]:
    """In the order of the text, which is `words.plain`. A document's own numbering is left out."""
    style = notation.style_of(text, decimal_comma)
    text = _NO_FIGURE.sub(lambda found: " " * len(found[0]), text)
    found: list[Figure] = []
    position = 0
    for date in (*dates.find(text, style), None):
        limit = date.start if date else len(text)
        while position < limit and (match := _NUMBER.search(text, position, limit)):
            for figure in _figures_at(text, match, style):
                joins.add(found, figure, text)
            position = max(found[-1].end, match.end())
        if date and (date.start >= position or (found and date.start == found[-1].start)):
            found.append(date)
            position = date.end
    return found


def has_amount(label: str) -> bool:
    """Whether a title or label states one. A small count, as in "Top 3 risks", is none."""
    found = figures(plain(re.sub(r"(?i)\btop \d+", "", label)), notation.uses_decimal_comma(label))
    return any(each.size > 20 or each.is_money or each.is_percent for each in found if each.kind == "amount")


def _figures_at(text: str, match: re.Match[str], style: Style) -> Iterator[Figure]:
    digits, (start, end) = match["digits"], match.span()
    if match["code"]:
        yield Figure(match[0], start, end, "label")
    elif not digits:
        value, kind = spelled.meaning(match)
        step, unit = 0.1 if value == 0.5 else 1, PERCENT if kind == "share" else {}
        figure = Figure(match[0], start, end, kind, value, step, unit=unit, is_own=kind != "amount")
        yield figure if kind == "rank" else _amount(figure, text, style)
    elif parsed := notation.value_of(digits, style.decimal_comma):
        yield _in_digits(text, match, parsed, style)
    elif "," in digits:  # a list, as 4,5,6
        for part in re.split("[.,]", digits):
            yield Figure(part, start, end, "year" if _is_year(part) else "amount", float(part[:15]))
    else:
        yield Figure(digits, start, end, "label", noun="v")


def _in_digits(text: str, match: re.Match[str], parsed: tuple[float, float], style: Style) -> Figure:
    digits, start = match[0], match.start()
    factor, end = notation.exponent_at(text, match.end())
    if factor != 1:
        parsed = float(f"{parsed[0] * factor:.15g}"), float(f"{parsed[1] * factor:.15g}")
    figure = Figure(text[start:end], start, end, "amount", *parsed)
    if " " in digits:  # in a table without rules, `287 221` may be two numbers
        parts = (Figure(each, start, end, value=float(each)) for each in digits.split() if each.isdigit())
        figure = replace(figure, parts=tuple(parts))
    amount = _amount(figure, text, style)
    if amount.scales != (1,) or (amount.unit and not _may_be_no_unit(digits, amount, text)):
        return amount
    return _by_its_place(figure, text, counts=bool(amount.noun or amount.unit)) or amount


def _may_be_no_unit(digits: str, amount: Figure, text: str) -> bool:
    """As in "Q3 hours", "the 2019 points table", "in 2019 won a prize" and "GPL-3 bars that"."""
    before = text[max(amount.start - 4, 0) : amount.start]
    is_verb = amount.text == f"{digits} won" and before.lower().split() == ["in"]
    if _is_year(digits) and ("" in amount.unit or is_verb):
        return True
    is_name = _NAME.search(before) and not (amount.is_money or amount.is_percent)
    return "duration" in amount.unit or bool(is_name)


def _amount(figure: Figure, text: str, style: Style) -> Figure:
    """With its scale, its unit, and what the words around it say."""
    unit, start = notation.currency_before(text, figure.start)
    if _PERCENT_BEFORE.search(text, max(start - 8, 0), start):
        unit = PERCENT
    scale, end = notation.scale_at(text, figure.end, style)
    if scale == 1 and figure.text[-1].isdigit():
        scale, unit, end = _letter_at(text, start, end, unit)
    named, after = notation.unit_at(text, end)
    if named and (not unit or named.keys() & unit.keys()):  # "$5 million Canadian dollars"
        unit, end = {measure: named[measure] for measure in named.keys() & (unit or named).keys()}, after
    counted = None if unit else _NOUN.match(text, end)
    noun = "".join(terms(counted[1])) if counted and counted[1] not in WORDS["uncounted"] else ""
    if figure.kind == "count" and (scale > 1 or (unit and "duration" not in unit and "" not in unit)):
        figure = replace(figure, kind="amount", is_own=False)
    if figure.value in (5, 10) and text.endswith("out of ", 0, start):  # the top of a rating's scale
        figure = replace(figure, is_own=True)
    shown = _balanced(text[start:end])
    figure = replace(
        figure, text=shown, start=start, end=end, scales=(scale,), unit=unit or figure.unit, noun=noun
    )
    return qualifiers.qualified(figure, text)


def _letter_at(text: str, start: int, end: int, unit: Unit) -> tuple[float, Unit, int]:
    """The scale, the unit and the end of an amount that may go on with a letter, as `$5m` and `40k` do."""
    found = _LETTER.match(text, end)
    if not found:
        return 1.0, unit, end
    space, letter = found.groups()
    size, is_money = (
        LETTER_SCALES[letter.lower()],
        notation.is_currency(notation.unit_at(text, found.end())[0]),
    )
    if unit or (is_money and (letter.isupper() or not space)):
        return size, unit, found.end()
    if not space and letter in ("m", "mm", "t"):  # 100m may be metres
        return 1.0, UNITS[letter] | {"": size}, found.end()
    if not space and not _GLUED.search(text, max(start - 2, 0), start):
        return size, unit, found.end()
    return 1.0, unit, end


def _balanced(text: str) -> str:
    """An amount such as `$(45)` or `(45) million` reaches over one of its brackets."""
    if text.count("(") > text.count(")"):
        return f"{text})"
    return f"({text}" if text.count(")") > text.count("(") else text


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and digits.isdigit() and 1500 <= int(digits) <= 2100


def _by_its_place(figure: Figure, text: str, *, counts: bool) -> Figure | None:
    """Bare digits as a year, a rank or a label; None for an amount. `counts`: a noun or unit follows."""
    digits = figure.text
    before, after = text[max(figure.start - 24, 0) : figure.start], text[figure.end : figure.end + 4]
    found, apart = _GLUED.search(before), _WORD_BEFORE.search(before)
    glued = found[1] if found else ""
    word = apart[1] if apart else ""
    if len(digits) == 2 and digits.isdigit() and _SHORT_YEAR.search(before):
        return replace(figure, kind="year", value=dates.full_year(digits))
    if _is_year(digits) and not (len(glued) > 2 and glued.isalpha()):
        return _as_year(figure, word, after, counts)
    if ending := re.match(r"(?:st|nd|rd|th)\b", after):
        return replace(figure, kind="rank", text=digits + ending[0], end=figure.end + 2)
    is_version = word.lower() in ("version", "versions", "ver.", "release") or glued in ("v", "V")
    if is_version or (not counts and re.fullmatch(r"\d\d?\.\d\d?", digits) and _PRODUCT.search(before)):
        return replace(figure, kind="label", noun="v")
    if before.rstrip().endswith(("§", "¶")):
        return replace(figure, kind="label", noun="§", is_own=True)
    if glued:
        return replace(figure, kind="label", noun=glued.rstrip("-").lower(), text=glued + digits)
    return _as_numbered(figure, word, before, counts)


def _as_year(figure: Figure, word: str, after: str, counts: bool) -> Figure | None:
    if figure.text.endswith("0") and re.match(r"'?s\b", after):  # the 1990s, or the 1800s
        is_century = figure.text.endswith("00") and figure.value < 1900
        return replace(figure, kind="year", step=100 if is_century else 10)
    is_name = word.istitle() and word.lower() not in WORDS["about"]
    is_dating = is_name or not word.isalpha() or word.lower() in WORDS["dating"]
    return replace(figure, kind="year") if is_dating or not counts else None


def _as_numbered(figure: Figure, word: str, before: str, counts: bool) -> Figure | None:
    """As in "Option 2" and "phase 3"."""
    is_own = word.lower() in WORDS["numbered"]
    if len(figure.text) > 2 or not (is_own or word.lower() in WORDS["named"]):
        return None
    is_verb = is_own and before == f"{word} " and word.endswith("ing")  # "Finding 3 faults took a day"
    if counts and (is_verb or not word.istitle()):
        return None
    return replace(figure, kind="label", noun=word.lower(), text=f"{word} {figure.text}", is_own=is_own)
