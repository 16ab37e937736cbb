"""What inline marks mean: whether raised text is a reference mark, an exponent or a price's cents."""

import re

from polyroute.sources.readers.blocks import (
    LINK,
    LINK_END,
    LINK_TEXT,
    NOTE,
    NOTE_END,
    PICTURE,
    PLACE,
    PLACE_END,
    RAISED,
    RAISED_END,
    squeezed,
)

LINKED = re.compile(f"{LINK}([^{LINK}{LINK_TEXT}]*){LINK_TEXT}([^{LINK}{LINK_END}]*){LINK_END}")
NOTED = re.compile(f"{NOTE}([^{NOTE_END}]*){NOTE_END}")
PLACED = re.compile(f"{PLACE}([^{PLACE_END}]*){PLACE_END}")
# 27, [4, 9], (a), 3–5, [note 2], †
MARK = re.compile(
    r"[\[(]?(?:\d{1,3}[a-z]?|[a-z]|[ivx]{2,5}|[*†‡§]+)(?:[\])(\[,;–\- ]+\d{1,3})*[\]),]?|\[[^\]]{1,30}\]|,"
)
_ANY = re.compile(f"[{LINK}-{NOTE_END}{PICTURE}]")
LINK_PARTS = re.compile(f"{LINK}[^{LINK}{LINK_TEXT}]*{LINK_TEXT}|{LINK_END}")
_RAISED = re.compile(f"{RAISED}([^{RAISED}{RAISED_END}]*){RAISED_END}")
_RAISED_LINK = re.compile(
    f"({LINK}[^{LINK}{LINK_TEXT}]*{LINK_TEXT}){RAISED}([^{RAISED}{RAISED_END}]*){RAISED_END}{LINK_END}"
)
_SUPERSCRIPT = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_PRICE = re.compile(r"[$€£¥] ?(?:\d{1,3}(?:,\d{3})+|\d+)\.?$")
_USUAL_CENTS = ("00", "95", "99")
_TIMES_TEN = re.compile(r"[×x*·] ?10$")
_POWER_BASE = re.compile(r"(?<![\w.,$€£¥])(?:10|2)$")
# km, 300m, 4 in, R
_SQUARED_BASE = re.compile(
    r"(?<![^\W\d])(?<!['’])(?<![$€£]\d)(?<![$€£]\d\d)(?:[kcdmµμn]?m|ft|mi|yd|mc|[b-zRχ])$|\d ?in$"
)


def settled(text: str, *, cites: bool = False) -> str:
    """The text in which only reference marks are still raised. If it `cites`, a doubtful number is a mark."""
    if RAISED not in text:
        return text
    text = _RAISED_LINK.sub(rf"{RAISED}\1\2{LINK_END}{RAISED_END}", text).replace(RAISED_END + RAISED, "")
    return _RAISED.sub(lambda found: _meaning(found, cites), text)


def _meaning(found: re.Match[str], cites: bool) -> str:
    said = LINK_PARTS.sub("", found[1]).strip()
    before, after = _before(found, 24), _after(found)
    if LINK in found[1] or NOTE in found[1]:
        return found[0] if MARK.fullmatch(said) else found[1]
    is_doubtful = (cites or before.endswith(".")) and said not in _USUAL_CENTS
    if re.fullmatch(r"\d\d", said) and _PRICE.search(before) and not is_doubtful:
        return said if before.endswith(".") else f".{said}"
    is_signed = re.fullmatch(r"[-−–+]\d+|\d*[-−–+]", said)
    if is_signed or (said.isdecimal() and _is_power(before, said, after, cites)):
        return said.translate(_SUPERSCRIPT)
    if MARK.fullmatch(said) and after not in ("/", "⁄") and not (said in "eo" and before[-1:].isalnum()):
        return found[0]  # but not the top of a fraction, or the end of 2e or No
    return f" {found[1]}" if said[:1].isdigit() else found[1]


def _is_power(before: str, digits: str, after: str, cites: bool) -> bool:
    if _TIMES_TEN.search(before) or (digits in ("2", "3") and _SQUARED_BASE.search(before)):
        return True
    is_isotope = before.endswith(" ") and after.isupper()
    return not cites and (is_isotope or bool(_POWER_BASE.search(before)))


def has_marks(text: str) -> bool:
    return not text.isascii() and bool(_ANY.search(text))


def bare(text: str) -> str:
    """The text as it is quoted: without links' targets and reference marks. Place marks stay."""
    if not has_marks(text):
        return text
    text = _RAISED.sub(_gap, NOTED.sub(_gap, LINKED.sub(_unless_mark, settled(text))))
    return squeezed(_ANY.sub("", LINK_PARTS.sub("", text)))


def is_mark(link: re.Match[str]) -> bool:
    """Whether a link is a reference mark, unlike `Table <a href="#t3">3</a>`. It need not be raised."""
    said = link[2].strip(f"{RAISED}{RAISED_END} ")
    is_set_off = _before(link).strip() not in ("", "§", "-", "–") or "[" in said or RAISED in link[2]
    return link[1].startswith("#") and is_set_off and bool(MARK.fullmatch(said))


def _unless_mark(link: re.Match[str]) -> str:
    in_brackets = _before(link) in ("(", "[")
    leads_note = not link.start() and link[1].startswith("#") and _after(link).isalpha()
    is_left_out = (is_mark(link) and not in_brackets) or (leads_note and link[2].strip("ivx0123456789") == "")
    return _gap(link) if is_left_out else link[0]


def _gap(found: re.Match[str]) -> str:
    """What stands for a mark that is left out, so that its neighbours are not joined."""
    after = _after(found)
    return " " if after.isascii() and after.isalnum() else ""


def _before(found: re.Match[str], size: int = 1) -> str:
    return found.string[max(found.start() - size, 0) : found.start()]


def _after(found: re.Match[str]) -> str:
    return found.string[found.end() : found.end() + 1]
