"""Finds the words that a sentence gives as someone's own, and looks for them on a page."""

import re
import unicodedata

from polyroute.figures import words
from polyroute.sources.index import Index

_QUOTED = re.compile(
    r"“([^“”]+)”|„([^„“”]+)[“”]|«([^«»]+)»|「([^「」]+)」|(?<![\dA-Za-z])\"([^\"]+)\""
    r"|(?<![\w’'])[‘']((?:[^‘’']|(?<=\w)[’'](?=\w))+)[’'](?!\w)"
)
_ATTRIBUTES = re.compile(
    r"(?i)\b(?:sa(?:id|ys?|ying)|wr(?:ote|ites?)|t(?:old|ells)|according to|words|"
    r"put it|quot\w+|found|finds|reads?|"
    r"(?:stat|not|argu|conclud|describ|declar|observ|promis|announc|acknowledg|emphasi[sz]|urg|pledg)(?:e[sd]?|ing)|"
    r"(?:call|warn|add|claim|explain|insist|admit|admitt|remark|report|recall|comment|stress|assert|repli|recommend)"
    r"(?:s|ed|ing)|sagte?|schrieb|laut|erklärte?|nannte|dijo|afirm[óa]|según|déclar[ée]|selon|dit|disse|detto)\b"
    r"|表示|指出|认为|写道|强调|[说称]|述べ|語っ|말했|밝혔|заявил|сказал"
)
# What stands before a title, a nickname or an example
_NAMES = re.compile(
    r"(?i)(?:\b(?:(?:en)?titled|headlined|so[- ]called|known as|dubbed|named|termed|labell?ed|"
    r"(?:is|are|was|were|often|sometimes) called|such as|like|e\.g\.|for example|"
    r"term|phrase|slogan|motto|prompt|query|"
    r"(?:report|paper|study|article|book|essay|post|film|song|chapter|section|survey|programme|program|campaign)s?)"
    r"|所谓的?|称为|题为|名为),? ?$"
)
_DETERMINER = re.compile(r"(?i)\b(?:the|this|that|these|those|its|their|his|her|our)\s$")
# A gap, an editor's insertion, or the end of a sentence, where the page may have "she said"
_BREAK = re.compile(r"\[[^\]]*\]|\.\s?\.\s?\.|…|(?<=\w\w[.!?])\s|。")
_LONG = 7
_SHORT = 5


def attributed(sentence: str) -> list[str]:
    """The quotations, without scare quotes, titles and examples."""
    if not _QUOTED.search(sentence):
        return []
    is_attributed = bool(_ATTRIBUTES.search(_QUOTED.sub(" ", sentence)))
    quotations = []
    for found in _QUOTED.finditer(sentence):
        said = found[found.lastindex or 0].strip(" ,.;:。，")
        before, after = sentence[: found.start()][-60:], sentence[found.end() :][:25]
        if _is_meant(said, before, after, is_attributed):
            quotations.append(said)
    return quotations


def _is_meant(said: str, before: str, after: str, is_attributed: bool) -> bool:
    """The fewer its words, the nearer a verb such as "said" must be."""
    length = _length(said)
    if length < 2 or _NAMES.search(before) or _is_title(said):
        return False
    is_introduced = before.rstrip().endswith((":", "：")) or bool(_ATTRIBUTES.search(before[-40:]))
    if length >= _SHORT:
        return is_attributed or is_introduced or length >= _LONG
    is_term = _DETERMINER.search(before) and not before.endswith("that ")
    return not is_term and (is_introduced or bool(_ATTRIBUTES.search(after)))


def every(sentence: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _QUOTED.finditer(sentence)]


def _length(text: str) -> int:
    """In words. Chinese quotes its terms freely, so fewer than ten characters count as none."""
    unspaced = len(re.findall(f"[{words.UNSPACED}]", text))
    if not unspaced:
        return len(text.split())
    return unspaced // 2 if unspaced >= 10 else 0


def _is_title(text: str) -> bool:
    long_words = re.findall(r"[^\W\d_]{4,}", text)
    return sum(word[0].isupper() for word in long_words) >= max(len(long_words) * 0.75, 2)


def place_of(quotation: str, sentence: str, index: Index) -> list[int] | None:
    """The units that hold a quotation; None if the page lacks it. A title or a translation has none."""
    if units := index.find(quotation, sentence):
        return units
    parts = [part for part in _BREAK.split(quotation) if len(words.tokens(part)) > 1]
    found = [index.find(part, quotation) for part in parts]
    if parts and all(found) and found == sorted(found):
        return [unit for units in found for unit in units]
    is_title = "".join(words.tokens(quotation)) in "".join(words.tokens(index.page.title))
    return [] if is_title or _is_translated(quotation, index.page.text) else None


def nearest(quotation: str, sentence: str, index: Index) -> list[int]:
    """The unit that a misquotation most likely comes from."""
    wanted = set(words.terms(sentence))
    best = index.best(f"{sentence} {quotation}", 1)
    return [unit for unit in best if len(wanted & set(words.terms(index.units[unit]))) > 1]


def _is_translated(quotation: str, page: str) -> bool:
    """Only another script tells. A translation within one, as from German into English, counts as missing."""

    def scripts(text: str) -> list[str]:
        return [unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()]

    own, theirs = scripts(quotation[:200]), scripts(page[:: len(page) // 300 + 1])
    return bool(own) and theirs.count(max(set(own), key=own.count)) * 10 < len(theirs)
