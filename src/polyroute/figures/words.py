"""Text as the checks compare it: without case, typography, markup or spacing."""

import re
import unicodedata
from collections.abc import Iterable, Set
from functools import cache, lru_cache

from polyroute.figures.lexicon import LISTS, WORDS

Words = frozenset[str]
"""As `terms` gives them."""
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\u0e00-\u0eff\u1780-\u17ff\u1000-\u109f"
"""Scripts that are written without spaces; each character is a token."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u09e5\u0a00-\u0de5"
WORD = rf"(?:[a-zA-Z]++|[^\W\d_{UNSPACED}]++|[{_MARKS}]++)++"
"""A pattern for a word of a script that has spaces."""
# Arabic and Hebrew are written with or without their vowel marks.
_VOWEL_MARKS = [*range(0x591, 0x5BE), *range(0x64B, 0x660), 0x5BF, 0x5C1, 0x5C2, 0x5C7, 0x640, 0x670]
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛′`´ʼ", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u061c*", "")
    | dict.fromkeys(map(chr, _VOWEL_MARKS), "")
    | dict(zip("٫٬٪", ".,%", strict=True))
)
# The target of [a link](https://example.org), and marks such as [12], [4, 9] and [4-6].
_LINK_TARGET_OR_NOTE = re.compile(
    r"(?<=\])\((?:https?://|/|#)[^\s)]*\)|\[[1-9]\d{0,2}(?: ?[,;-] ?[1-9]\d{0,2}){0,20}\](?!\()"
)
_RAISED = re.compile(r"[⁺⁻]?[²³¹⁰⁴-⁹]+")
_BASE = re.compile(r"(?<![\d.,])(\d\d?)$|(?<![^\W\d])(?:[kcm]m|ft|[a-zA-Z])$")
_FRACTION = re.compile("[¼-¾⅐-⅞]")
_OTHER_DIGIT = re.compile(r"[^\x00-\u065f\D]")
_TYPOGRAPHIC = re.compile(f"[{''.join(map(chr, _TYPOGRAPHY))}]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_WIDE_COMMA = re.compile(r"，(?![０-９]{3})")
DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
"""A number's digits and separators, without its sign, scale or unit."""
YEAR = re.compile(r"(?:19|20)\d\d")
_TOKEN = re.compile(
    rf"(?:(?<![\w%.,)])(?<![\d%] )-(?=\d))?\d+(?:[.,]\d+)*"
    rf"|[{UNSPACED}]|{WORD}|[%$€£¥₹<>≤≥]"
)
_TERM = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]+|{WORD}")
_UNSPACED_START = re.compile(f"[{UNSPACED}]")
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ed|ees?|es|e|(?<!s)s|ies|ied|ly|y)$")
_IRREGULAR = {form: forms[0] for forms in LISTS["irregular"] for form in forms}


def plain(text: str) -> str:
    """Normalised, with case kept. Nothing inside a number changes, and no two numbers are joined."""
    if "\x1b" in text:  # a command's output
        text = _COLOUR_CODE.sub("", text)
    if not text.isascii():
        text = _TYPOGRAPHIC.sub(lambda sign: sign[0].translate(_TYPOGRAPHY), text)
        if not unicodedata.is_normalized("NFKC", text):
            text = _FRACTION.sub(r" \g<0>", _RAISED.sub(_lowered, _WIDE_COMMA.sub(", ", text)))
            text = unicodedata.normalize("NFKC", text).replace("−", "-")
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    text = text.replace("*", "").replace("`", "'")
    return _LINK_TARGET_OR_NOTE.sub("", text) if "]" in text else text


def _lowered(raised: re.Match[str]) -> str:
    """Raised digits are an exponent in 10⁵ and km², and otherwise a footnote's mark."""
    base = _BASE.search(raised.string[max(raised.start() - 4, 0) : raised.start()])
    if not base:
        return ""
    return f"^{raised[0]}" if base[1] else raised[0]


def tokens(text: str) -> list[str]:
    """Words, numbers and the symbols that carry meaning. A number ends in a space, to keep it apart."""
    return [token + " " if token[-1].isdigit() else token for token in _TOKEN.findall(plain(text).casefold())]


def terms(text: str) -> list[str]:
    """Content words, roughly stemmed; text without spaces gives pairs of characters."""
    return [term for word in _TERM.findall(plain(text).casefold()) for term in _terms_of(word)]


@lru_cache(50_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if word[0].isdigit():
        return (word.replace(",", ""),)
    if _UNSPACED_START.match(word):
        return tuple(word[index : index + 2] for index in range(max(len(word) - 1, 1)))
    return () if word in WORDS["common"] else (_ENDING.sub("", _IRREGULAR.get(word, word)),)


def share(wanted: Set[str], present: Set[str]) -> float:
    """The part of `wanted` that is in `present`."""
    return len(wanted & present) / len(wanted) if wanted else 0.0


@cache
def stems(*lists: str) -> Words:
    """Those of the words in some of the lexicon's lists."""
    return frozenset(terms(" ".join(word for name in lists for word in WORDS[name] if " " not in word)))


_SYNONYMS = {term: group for each in LISTS["synonyms"] for group in [terms(" ".join(each))] for term in group}


def with_synonyms(words: Iterable[str]) -> Words:
    found = frozenset(words)
    return found.union(*(_SYNONYMS[word] for word in _SYNONYMS.keys() & found))
