"""Finds the figures in a text."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from polyroute.figures import dates, joins, notation, qualifiers, spelled
from polyroute.figures.figure import Figure
from polyroute.figures.lexicon import CLDR, PERCENT, UNITS, WORDS, either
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
_NAME = re.compile(r"[A-Z]{2}-$")  # "GPL-3 bars that" has no pressure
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
        factor, end = notation.exponent_at(text, end)
        value, step = (float(f"{each * factor:.15g}") for each in parsed) if factor != 1 else parsed
        figure = Figure(text[start:end], start, end, "amount", value, step)
        if " " in digits:  # in a table without rules, `287 221` may be two numbers
            parts = (Figure(each, start, end, value=float(each)) for each in digits.split() if each.isdigit())
            figure = replace(figure, parts=tuple(parts))
        amount = _amount(figure, text, style)
        is_bare = amount.scales == (1,) and (
            not amount.unit
            or "duration" in amount.unit
            or (_NAME.search(text, max(start - 3, 0), start) and not (amount.is_money or amount.is_percent))
            or (_is_year(digits) and not amount.is_money and amount.unit.keys() & {"", "money:KRW"})
        )
        yield (is_bare and _by_its_place(figure, text, amount.noun or "-" * bool(amount.unit))) or amount
    elif "," in digits or any(map(_is_year, digits.split("."))):  # a list, as 4,5,6
        for part in re.split("[.,]", digits):
            yield Figure(part, start, end, "year" if _is_year(part) else "amount", float(part[:15]))
    else:
        yield Figure(digits, start, end, "label", noun="v")


def _amount(figure: Figure, text: str, style: Style) -> Figure:
    """With its scale, its unit, and what the words around it say."""
    unit, start = notation.currency_before(text, figure.start)
    if _PERCENT_BEFORE.search(text, max(start - 8, 0), start):
        unit = PERCENT
    scale, end = notation.scale_at(text, figure.end, style)
    if scale == 1 and figure.text[-1].isdigit() and (letter := _LETTER.match(text, end)):
        size, then = LETTER_SCALES[letter[2].lower()], notation.unit_at(text, letter.end())[0]
        if unit or (min(then, default="").startswith("money") and (letter[2].isupper() or not letter[1])):
            scale, end = size, letter.end()
        elif not letter[1] and letter[2] in ("m", "mm", "t"):  # 100m may be metres
            unit, end = UNITS[letter[2]] | {"": size}, letter.end()
        elif not letter[1] and not _GLUED.search(text, max(start - 2, 0), start):
            scale, end = size, letter.end()
    named, after = notation.unit_at(text, end)
    if named and (not unit or named.keys() & unit.keys()):  # "$5 million Canadian dollars"
        unit, end = {measure: named[measure] for measure in named.keys() & (unit or named).keys()}, after
    counted = None if unit else _NOUN.match(text, end)
    noun = "".join(terms(counted[1])) if counted and counted[1] not in WORDS["uncounted"] else ""
    if figure.kind == "count" and (scale > 1 or (unit and "duration" not in unit and "" not in unit)):
        figure = replace(figure, kind="amount", is_own=False)
    if figure.value in (5, 10) and text.endswith("out of ", 0, start):  # the top of a rating's scale
        figure = replace(figure, is_own=True)
    shown = text[start:end] + ")" * (text.count("(", start, end) > text.count(")", start, end))
    shown = "(" * (shown.count(")") > shown.count("(")) + shown
    figure = replace(
        figure, text=shown, start=start, end=end, scales=(scale,), unit=unit or figure.unit, noun=noun
    )
    return qualifiers.qualified(figure, text)


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and digits.isdigit() and 1500 <= int(digits) <= 2100


def _by_its_place(figure: Figure, text: str, counted: str) -> Figure | None:
    """Bare digits as a year, a rank or a label; None for an amount."""
    digits = figure.text
    before, after = text[max(figure.start - 24, 0) : figure.start], text[figure.end : figure.end + 4]
    glued, apart = _GLUED.search(before), _WORD_BEFORE.search(before)
    word = apart[1] if apart else ""
    if len(digits) == 2 and digits.isdigit() and _SHORT_YEAR.search(before):
        return replace(figure, kind="year", value=dates.full_year(digits))
    if _is_year(digits) and not (glued and len(glued[1]) > 2 and glued[1].isalpha()):
        if digits.endswith("0") and re.match(r"'?s\b", after):
            return replace(figure, kind="year", step=100 if digits.endswith("00") and digits < "1900" else 10)
        is_name = word.istitle() and word.lower() not in WORDS["about"]
        is_dating = is_name or not word.isalpha() or word.lower() in WORDS["dating"]
        return replace(figure, kind="year") if is_dating or not counted else None
    if ending := re.match(r"(?:st|nd|rd|th)\b", after):
        return replace(figure, kind="rank", text=digits + ending[0], end=figure.end + 2)
    is_version = word.lower() in ("version", "versions", "ver.", "release") or (glued and glued[1] in "vV")
    if is_version or (not counted and re.fullmatch(r"\d\d?\.\d\d?", digits) and _PRODUCT.search(before)):
        return replace(figure, kind="label", noun="v")
    if before.rstrip().endswith(("§", "¶")):
        return replace(figure, kind="label", noun="§", is_own=True)
    if glued:
        return replace(figure, kind="label", noun=glued[1].rstrip("-").lower(), text=glued[1] + digits)
    is_own = word.lower() in WORDS["numbered"]
    is_verb = is_own and before == f"{word} " and word.endswith("ing")  # "Finding 3 faults took a day"
    is_label = len(digits) < 3 and (not counted or (word.istitle() and not is_verb))
    if is_label and (is_own or word.lower() in WORDS["named"]):
        return replace(figure, kind="label", noun=word.lower(), text=f"{word} {digits}", is_own=is_own)
    return None
