"""Digits that label something, and so state no figure: Table 2, Option 1, the 10-K."""

import re

from polyroute.figures.model import Number

_NO_AMOUNT = r"(?![\d%]|[.,]\d| ?(?:[mb]illion|per ?cent))"
# "(p. 12)", "see section 4.2", "As Table 2 shows", "Figures 2 and 3"
_REFERENCE = re.compile(
    r"(?:(?i:\bpp?\. ?|\bfigs?\. ?"
    r"|(?:\(|\b(?:see|as|on|in|of|per|to) )(?:pages?|section|chapter|table|figure|slide) )"
    r"|\b(?:Table|Figure|Chart|Exhibit|Appendix|Annex|Slide|Footnote)s? )"
    rf"\d{{1,3}}(?:[-–.]\d+)*{_NO_AMOUNT}(?: and \d\d?(?=[,)]| (?:show|give|list)\b))?"
)
# "(1) Fares rose", "2) Fares rose", "; and (3) fares rose", "Finding 2: Fares rose"
_ENUMERATOR = re.compile(
    r"(?:^|(?<=[:;,] )|(?<=\band )|(?<=\bor ))\(\d\d?\)(?= [^\W\d])(?! [mb]illion)|^\d\d?[.)](?= [A-Z])"
    r"|^(?:Key )?(?i:finding|recommendation|takeaway|insight|conclusion|lesson|observation|point|reason|risk|"
    r"issue|action|priority|claim|fact|note|question|step|tip|trend|theme) #?\d\d?(?:\.\d\d?)?(?=[:.)] | - )"
)
_NOUNS = (
    "option|scenario|alternative|recommendation|proposal|hypothesis|assumption|question|item|section|chapter|"
    "table|chart|exhibit|appendix|annex|footnote|priority|objective|example"
)
_SURE_BEFORE = re.compile(rf"\b(?:{_NOUNS.title()}) #?$|\b(?i:covid[- ]?|cov-)$")
# These may also stand before a count: "finding 12 errors", "the option 2 years later".
_MAYBE_BEFORE = re.compile(rf"\b(?:(?i:{_NOUNS})|Finding|Plan|Case|Risk|Note|Part|Goal|Issue) #?$")
_NO_COUNT_AFTER = re.compile(
    r"[:;,.)](?!\d)|$| (?:is|was|has|and|or|would|will|costs|shows|says|gives|lists|saves|needs)\b"
)
_TERMS = re.compile(r"(?:10-[KQ]|[68]-K|[24]0-F|401\(k\)|403\(b\))s?(?!\w)")
_LONGEST = 4


def without_references(claim: str) -> str:
    """Without the numbers of the document's own parts, which no source can be asked for."""
    return _ENUMERATOR.sub("", _REFERENCE.sub("", claim))


def is_term(digits: str, after: str) -> bool:
    """Whether the digits open a fixed name, such as that of a form."""
    return digits.isdigit() and bool(_TERMS.match(digits + after))


def is_label(number: Number) -> bool:
    """A writer may use such a label without a source, unless the source gives another in its place."""
    before, after = number.before[-18:], number.after
    if len(number.text) > _LONGEST:
        return False
    if is_term(number.text, after) or _SURE_BEFORE.search(before):
        return True
    return bool(_MAYBE_BEFORE.search(before) and _NO_COUNT_AFTER.match(after))
