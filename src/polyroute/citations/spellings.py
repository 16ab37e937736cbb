"""How the targets of citations, and the starts of the entries that list them, are written."""

import re

from polyroute.citations.file_names import names_in

BARE_URL = re.compile(r"(?i)https?://[^\s<>\"“”。、，；）】\ufdd0]{1,2000}")
# doi:10.1000/xyz123, or DOI 10.1000/xyz123
DOI = re.compile(r"(?i)\bdoi:? ?(10\.\d{4,9}/[^\s<>\"“”。，\ufdd0]{1,200})")
_BARE_DOI = re.compile(r"\b10\.\d{4,9}/[^\s<>\"“”。，]{1,200}")
_WITHOUT_SCHEME = re.compile(
    r"(?<![^\s(])(?:(?i:www)\.[\w.-]{3,200}|[\w.-]{1,200}\.(?:com|org|net|gov|edu)(?=/))[^\s<>]*"
)
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
LOWERED = str.maketrans(RAISED_DIGITS, "0123456789")
EXPONENT_BASE = r"(?:(?<![\w.,])(?:10|2|[kcmµ]?m|ft|mi|[Rrxnχ])|(?<=\d)[kcm]?m|/s)"
"""What a raised number after it is a power of: 10⁵, km², R²."""
KEY = r"[A-Za-z]{1,20}[-+]?\d{1,4}[a-z]?"
"""A label such as S1 or Smith20."""
_IN_BRACKETS = rf"[\[【［](?:(?i:source|ref\.?) )?(\d{{1,5}}|{KEY})[\]】］]"
# "[1] ", "【2】", "[S3]: ", or "[1] [4] " where one entry serves several marks
_BRACKETED_LEAD = re.compile(rf"(?:{_IN_BRACKETS}[ ,]*){{1,100}}[:.]?\s*")
# "1. ", "(1) ", "1 ", "1、", "Source 1: " or "¹ "
_PLAIN_LEAD = re.compile(
    rf"(?:(?i:source|ref\.?) )?[(（]?(\d{{1,4}})(?:[.):]?\s+|[、）．]\s*|\.(?=[^\W\d]))"
    rf"|([{RAISED_DIGITS}]{{1,3}})\s*"
)
MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|"
    "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
YEAR = r"(?:1[5-9]|20)\d\d[a-z]?\b|n\.\s?d\."
# The start of "Varga, I., & Lee, T. (2024, May 3). Title", "Bay Transit. 2024. Title" or "张三，2024，标题"
AUTHOR_AND_YEAR = re.compile(
    rf"([^\W\d][^\d()（）]{{1,300}}?(?:\([A-Z]{{2,10}}\)\.? )?)"
    rf"(?:[(（]({YEAR})[^()（）]{{0,20}}[)）](?! [a-z])|(?<=[.,，．]) ?({YEAR})[.,，．])"
)


def trimmed(url: str) -> str:
    """A URL without the punctuation of the sentence around it."""
    url = url.rstrip(".,;:!?'*")
    spare = {")": url.count(")") - url.count("("), "]": url.count("]") - url.count("[")}
    while spare.get(url[-1], 0) > 0:
        spare[url[-1]] -= 1
        url = url[:-1].rstrip(".,;:!?'*")
    return url


def doi_url(doi: str) -> str:
    return f"https://doi.org/{trimmed(doi)}"


def targets_in(text: str) -> list[str]:
    """What an entry's words point to: URLs, or else a DOI, an address without its scheme, or files."""
    return (
        [trimmed(url) for url in BARE_URL.findall(text)]
        or [doi_url(doi) for doi in _BARE_DOI.findall(text)]
        or [f"https://{trimmed(address)}" for address in _WITHOUT_SCHEME.findall(text)]
        or list(names_in(text))
    )


def bracketed_labels(text: str) -> list[str]:
    """The labels with which an entry starts. "[1] found that" starts a sentence."""
    lead = _BRACKETED_LEAD.match(text)
    rest = text[lead.end() :] if lead else ""
    if not lead or not rest or (re.match(r"[a-z]+ ", rest) and not targets_in(rest)):
        return []
    return [label.lower() for label in re.findall(_IN_BRACKETS, lead[0])]


def plain_label(text: str) -> str:
    """The number with which a line starts, if that could be an entry's."""
    found = _PLAIN_LEAD.match(text)
    return (found[1] or found[2]).translate(LOWERED) if found else ""
