"""Tells a mark that lost its raising, as in Gemini's "it grew.12 Then", from a sentence's own number."""

import re

from polyroute.citations.spellings import MONTH
from polyroute.figures.words import UNSPACED
from polyroute.sources.readers.blocks import PICTURE

_NUMBERS = r"([1-9]\d{0,2}(?:, ?[1-9]\d{0,2}(?!\d)){0,10})"
_STARTS_SENTENCE = re.compile(
    r"\s+(?:The|This|That|These|Those|They|There|Their|Its?|In|An?|As|At|By|But|For|Of|On|We|He|She|Some|Most|"
    r"Each|No|However|While|When|With|After|Since|Yet)\b"
)
# The 12 of "it grew.12 Then", of "it said.”12" and of a closing "it grew. 12"
AFTER_STOP = re.compile(
    rf"(?:(?<=[.,;:!?。”\")])|(?<=[.。]) (?=[\d, ]{{1,40}}(?:$|{_STARTS_SENTENCE.pattern}))){_NUMBERS}"
    rf"(?![^\s{PICTURE}])"
)
# The 12 of "it grew 12.", "it grew12," and "增长 12。"
BEFORE_STOP = re.compile(rf"(?: |(?<=[^\W\d]|[%）])){_NUMBERS}(?=[.,;:](?!\S)|[。，；、：])")
# The 12 of "it grew in Leeds 12.", where the document's other marks show that it is not part of a name
AFTER_NAME = re.compile(rf"(?<=[^\W\d]) {_NUMBERS}(?=\.(?!\S))")
_NAMES_A_NUMBER = (
    "v|no|nr|fig|figure|table|p|pp|page|vol|ch|chapter|sec|section|art|article|version|release|step|phase|"
    f"stage|level|tier|type|class|grade|rank|number|line|route|item|part|age|aged|day|week|year|rs|{MONTH}"
)
_ABBREVIATED = re.compile(
    r"(?i)\b(?:v|no|nr|fig|pp?|vol|ch|sec|art|rs|ca?|approx|jan|feb|aug|sept?|oct|nov|dec)\.$"
)
_NAMED = re.compile(rf"(?:\b(?i:{_NAMES_A_NUMBER}) ?|[A-Z]\w*[ -]?)[\d.]+$")
_WANTS_A_NUMBER = re.compile(
    rf"(?i)\b(?:{_NAMES_A_NUMBER}|is|are|was|were|be|been|has|have|had|of|to|from|by|at|in|on|for|with|and|or|"
    r"than|about|around|nearly|almost|roughly|over|under|only|just|now|another|reach(?:ed|es)?|hit|scor(?:ed?|es)|"
    r"total(?:l?ed|s)?|numbered|averaged?|top|versus|vs|plus|minus|all|the|a|sold|costs?|base|sha|python|ipv)$"
    r"|[为是达到至第约于了有共和与]$"
)


def follows_stop(before: str, after: str, ends_sentence: bool) -> bool:
    """Whether a number straight after punctuation is a mark. `ends_sentence`: the text needs a full stop."""
    if re.search(r"\d[,:]$|\s[.,:\"]$|^\"$", before) or _ABBREVIATED.search(before):
        return False
    if re.search(r"\d\.$", before):
        return _is_no_decimal(before, after, ends_sentence)
    return not re.search(r"[(\[]\w*,$", before)  # "f(x,2"


def _is_no_decimal(before: str, after: str, ends_sentence: bool) -> bool:
    """For the 3 of "in 2024.3 Then" or of "by 4.5.3", and not that of "Python 3.3" or "it was 4.3 then"."""
    ends, next_is_capital = not after.strip(), bool(re.match(r"\s+[\"“]?[A-Z]", after))
    if re.search(r"(?<![\d.,$€£])(?:19|20)\d\d\.$", before):
        return (ends or next_is_capital) and not re.search(r"(?i)\b(?:v|version |release )\d+\.$", before)
    if _NAMED.search(before):
        return False
    has_decimals = bool(re.search(r"(?<![\d.])\d+\.\d+\.$", before))
    if ends:
        return has_decimals or (ends_sentence and before.count(" ") > 3 and ":" not in before[-20:])
    if _STARTS_SENTENCE.match(after) or (has_decimals and next_is_capital):
        return True
    return bool(re.search(r"\d,\d{3}\.$", before) and re.match(r"\s+[A-Z][a-z]{2}", after))


def wants_a_number(before: str) -> bool:
    """Whether the words are not whole without one, as "it rose to" and "on May" are not."""
    return bool(_WANTS_A_NUMBER.search(before))


def follows_clause(before: str, *, spaced: bool) -> bool:
    """Whether a number just before punctuation is a mark: the words before it are whole without it."""
    if wants_a_number(before):
        return False
    if re.search(rf"[{UNSPACED}{PICTURE}%)）”]$", before):
        return True
    return bool(re.search(r"(?<![\w-])(?:[a-z-]{2,}|(?:19|20)\d\d)$" if spaced else r"\b[a-z]{4,}$", before))
