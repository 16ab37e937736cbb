"""Text as the checks compare it: without case, typography, markup or spacing."""

import re
import unicodedata

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\u0e00-\u0eff\u1780-\u17ff\u1000-\u109f"
"""Scripts that are written without spaces; each character is a token."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u09e5\u0a00-\u0de5"
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛′`´ʼ", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff*", "")
)
_LINK_TARGET_OR_NOTE = re.compile(r"(?<=\])\((?:https?://|/|#)[^\s)]*\)|\[\d{1,3}\](?!\()")
_RAISED_OR_FRACTION = re.compile("[²³¹⁰⁴-⁹]+|[¼-¾⅐-⅞]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_WIDE_COMMA = re.compile(r"，(?![０-９]{3})")
_TOKEN = re.compile(
    rf"(?:(?<![\w%.,)])(?<![\d%] )-(?=\d))?\d+(?:[.,]\d+)*"
    rf"|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[{_MARKS}])+|[%$€£¥₹<>≤≥]"
)
_TERM = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}]|[{_MARKS}])+")
_UNSPACED_START = re.compile(f"[{UNSPACED}]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s|ies|ied|y)$")
_COMMON = (
    "a an the and or but of to in on at by for with from as is are was were be been being it its this that "
    "these those he she they his her their we our you i has have had do does did will would can could may "
    "also which who what when than then there s t any all so if into about der die das und ist ein eine "
    "den dem des zu von mit im le la les de du et est un une el los las y en o os e il di che"
)
_STOP_WORDS = frozenset(_COMMON.split())
_IRREGULAR = {"paid": "pay", "sold": "sell", "rose": "rise", "fell": "fall", "grew": "grow", "won": "win"}
_IRREGULAR |= {
    "made": "make",
    "met": "meet",
    "found": "find",
    "bought": "buy",
    "took": "take",
    "lost": "lose",
}


def plain(text: str) -> str:
    """Normalised, with case kept. Nothing inside a number changes, and no two numbers are joined."""
    text = _COLOUR_CODE.sub("", text)
    if not text.isascii():
        text = _RAISED_OR_FRACTION.sub(r" \g<0>", _WIDE_COMMA.sub(", ", text))
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    return _LINK_TARGET_OR_NOTE.sub("", text.replace("*", "").replace("`", "'"))


def tokens(text: str) -> list[str]:
    """Words, numbers and the symbols that carry meaning. A number ends in a space, to keep it apart."""
    return [token + " " if token[-1].isdigit() else token for token in _TOKEN.findall(plain(text).casefold())]


def terms(text: str) -> list[str]:
    """Content words, roughly stemmed; text without spaces gives pairs of characters."""
    found: list[str] = []
    for word in _TERM.findall(plain(text).casefold()):
        if word[0].isdigit():
            found.append(word.replace(",", ""))
        elif _UNSPACED_START.match(word):
            found += [word[index : index + 2] for index in range(max(len(word) - 1, 1))]
        elif word not in _STOP_WORDS:
            found.append(_ENDING.sub("", _IRREGULAR.get(word, word))[:7])
    return found


def share(wanted: set[str], present: set[str]) -> float:
    """The part of `wanted` that is in `present`."""
    return len(wanted & present) / len(wanted) if wanted else 0.0
