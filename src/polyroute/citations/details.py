"""What describes a citation and is no part of the claim: the day of access, a page, a title with figures."""

import re

from polyroute.citations.marks import CLOSE, MARK, OPEN
from polyroute.citations.spellings import MONTH

_DAY, _MONTH, _YEAR = r"\d\d?(?:st|nd|rd|th)?", rf"(?:{MONTH})\.?", r"(?:19|20)\d\d"
# 3 June 2025, June 3, 2025, 2025-06-03, 3/6/2025, June 2025, 3 June or 2025
_DATE = (
    rf"(?:(?:(?:{_DAY}\.? )?{_MONTH}(?: {_DAY})?,? )?{_YEAR}(?:-\d\d-\d\d)?|\d\d?[./]\d\d?[./]\d{{2,4}}"
    rf"|{_DAY} {_MONTH}|{_MONTH} {_DAY})(?!\w|[,.]\d)"
)
_ACCESSED = rf"(?:last )?(?:accessed|retrieved|viewed|visited|consulted)(?: on| in)?:? {_DATE}"
_ACCESS = re.compile(
    rf"(?i)(?<={CLOSE})(?: ?\({_ACCESSED}\)| ?\[{_ACCESSED}\]|[,;]? {_ACCESSED}(?=[.,;)]|$))"
    rf"|(?:(?<=\()|[,;] ){_ACCESSED}[,;:]?(?: from| at)?(?= ?{OPEN})".replace(" ?", r"\s?")
)
# One of the parts of "(Ferry Times, 3 June 2025, vol. 12, p. 4, URL)", with its comma
_DETAIL = (
    rf"(?:{_ACCESSED}|(?:(?:last )?(?:published|updated|posted|dated)(?: on| in)?:? )?{_DATE}"
    r"|(?:pp?\.|pages?|vol\.|no\.|issue|ch\.|chapter|section|table|slide|row|§) ?\d[\d.–-]{0,12})"
)
_PART = re.compile(rf"(?i)[,;] ?{_DETAIL}(?=[,;]|$)|^{_DETAIL}[,;] ?")
_BRACKETS = re.compile(r"(?<=\()[^()]{1,300}(?=\))")
_CREDITS = re.compile(
    r"(?i)\b(?:according to|as per|(?:reported|noted|stated|described|listed|shown) (?:in|by)|see(?: also)?)"
    r"(?: the)?$|(?:^|[,.] )per$"
)
_SAYS = re.compile(r" (?:says|said|reports|reported|notes|states|found|finds|shows|lists)\b")


def without_details(marked: str) -> str:
    def cleared(found: re.Match[str]) -> str:
        rest = _PART.sub("", " ".join(found[0].split())) if OPEN in found[0] else found[0]
        # Beside a figure, as in "(8,400 riders [1], 2024)", a date is that figure's.
        return found[0] if re.search(r"\d", MARK.sub("", rest)) or OPEN not in rest else rest

    return _BRACKETS.sub(cleared, _ACCESS.sub("", marked)) if OPEN in marked else marked


def is_title(label: str) -> bool:
    """ "Top 10 Ferries" and "Annual report 2024" are titles; "9,900 riders" and "Up 5%" are claims."""
    if re.search(r"[%$€£]|\d[,.]\d", label) or re.fullmatch(_DATE, label, re.IGNORECASE):
        return False
    long_words = re.findall(r"[^\W\d_]{4,}", label)
    is_capitalised = len(label.split()) > 2 and all(word[0].isupper() for word in long_words)
    rest = re.sub(rf"(?i)\b(?:{_DATE}|top \d+|[QH]\d|FY ?\d+)", "", label)
    starts_so = label[0].isupper() or re.match(rf"{_YEAR} [A-Z]|\d+ [A-Z]", label)
    return bool(long_words and starts_so and (is_capitalised or not re.search(r"\d", rest)))


def is_credited(before: str, after: str) -> bool:
    """Whether the words around a link name it as the one who says so."""
    return bool(_CREDITS.search(before) or ((not before or before[-1] in ".!?") and _SAYS.match(after)))
