"""The brief's language, and the words that polyroute adds in it."""

import re
from functools import cache

import msgspec
from msgspec import Struct

from polyroute.formats import yaml_file
from polyroute.formats.resources import packaged

UNKNOWN = "und"
_SAMPLE_CHARACTERS = 10_000
_FEW_WORDS = 25
_LEAST_SHARE = 0.12
_LEAST_KINDS = 0.25


class Phrases(Struct, frozen=True):
    sources: str
    gaps: str
    calculations: str
    published: str
    retrieved: str
    computed: str
    analysis: str
    assumption: str
    unread: str
    unanswered: str
    unfinished: str
    unwritten: str
    unverified: str
    test_failed: str
    script: str = ""
    common: str = ""


@cache
def phrases() -> dict[str, Phrases]:
    text = packaged("brain", "outputs", "phrases.yaml").read_text("utf-8")
    return msgspec.convert(yaml_file.parse(text, "phrases.yaml").data, dict[str, Phrases])


def language_of(text: str, question: str = "") -> str:
    """A key of `phrases`. The question helps only where the text is too short to tell."""
    text = text[:_SAMPLE_CHARACTERS].casefold()
    words = re.findall(r"[^\W\d_]+", text)
    letters = sum(map(len, words))
    for code, each in phrases().items():
        if each.script and not each.common and len(re.findall(each.script, text)) > _LEAST_SHARE * letters:
            return code
    hits = {}
    for code, each in phrases().items():
        if each.common and re.search(each.script, text):
            common = set(each.common.split())
            hits[code] = [word for word in words if word in common]
    best = max(hits, key=lambda code: (len(set(hits[code])), len(hits[code])))
    # A neighbouring language shares a few of the words, and uses them often.
    varied = len(set(hits[best])) >= min(len(words) / 12, _LEAST_KINDS * len(phrases()[best].common.split()))
    if hits[best] and (len(words) < _FEW_WORDS or varied):
        return best
    asked = language_of(question) if question else UNKNOWN
    if asked == best and hits[best]:
        return best
    if len(words) < _FEW_WORDS and all(map(str.isascii, words)):
        return asked if phrases()[asked].common and not phrases()[asked].script else "en"
    return UNKNOWN
