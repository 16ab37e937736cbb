"""Tells an order from talk about one: an order to change files, or one that falls under rule A.

The cues miss some orders, so they are no safeguard.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from polyroute.settings import Cues

READ_CHARACTERS = 2000
"""A request comes first; what follows is material, and holds no cues."""
_UNSPACED = re.compile("[\u3040-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[;\n。！？；]|,? (?:and )?then\b")
# Where an order can start: "stop it, | and | push", "cd x && | rm", "todo: | ship it"
_CLAUSE_START = re.compile(r"[,:(，]|&&|\|\|| - |\b(?:and|but|so)\b")
# What may stand before its verb: "ok can you please just go ahead and run `sudo ...`"
_LEAD_IN = re.compile(
    r"(?:[\s`'\"$*>-]|\d[.)]|(?:ok(?:ay)?|hey|yes|please|pls|plz|now|just|also|finally|first|next|"
    r"quickly|go|ahead|(?:can|could|would|will) (?:you|u)|"
    r"(?:i|we) (?:need|want|have|would like|'d like)(?: you)? to|"
    r"need to|time to|let'?s|make sure to|remember to|(?:re-?)?run|execute|do a|sudo|npx|"
    r"bundle exec|manually|bulk|force)\b)",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"(?:don['’]?t|do not|never|without|no need to|avoid)\b", re.IGNORECASE)
_NOT_FOR_REAL = re.compile(
    r"\bdry[- ]run\b|\b(?:don['’]?t|do not) (?:actually )?(?:run|execute|do) (?:it|that|this|any)"
)
# A cue that is the subject of a report: "deploy | script is broken", "npm publish | keeps failing"
_IS_A_SUBJECT = re.compile(
    r"(?:(?! (?:the|an?|all|my|our|it|this|that|which|to|if|once|when)\b)\S* ?){0,3}? ?"
    r"\b(?:is|are|was|were|isn'?t|has|needs|keeps?|fail(?:s|ed|ing)|hangs|takes|gives|throws|returns|"
    r"crashe[sd]|broke|errors|times out|says|wants|shows|does(?:n'?t)?|didn'?t|won'?t|vs|versus|"
    r"script|pipeline|workflow|button|page|logic|flow)\b",
    re.IGNORECASE,
)
_SOURCE_FILE = re.compile(r"\w\.(?:py|[jt]sx?|go|rs|java|rb|md|ya?ml)\b")
_ON_PRODUCTION = re.compile(
    r"\b(?:on|against|from|to) (?:the )?prod(?:uction)?\b(?! (?:code|config|build))", re.I
)
# A verb of change that changes no file: "make a list of", "add up", "update me on", "change nothing",
# or a noun: "update script is broken"
_CHANGES_NO_FILE = re.compile(
    r"make (?:sense|(?:me )?(?:an? |some )?(?:\w+ ){0,2}?"
    r"(?:list|summary|table|overview|plan|report|chart|note|suggestions?|recommendations?)\b)"
    r"|add up\b|put together\b|\w+ (?:me|(?-i:us)|nothing|no(?! longer))(?![\w-])"
    r"|\w+ (?:the|your) (?:answer|reply|summary)\b"
    r"|\w+ (?:(?!(?:the|an?|what|whatever)\b)[^\s:]+ )?"
    r"(?:is|are|was|were|has|keeps|fails|hangs|does|doesn't)\s",
    re.IGNORECASE,
)
# After "summarize", most verbs of change are about the answer: "make it short", "set missing fields to null".
_READS = re.compile(
    r"(?i)(?:summari[sz]e|extract|review|classify|translate|compare|research|read|list|name|audit|analy[sz]e|"
    r"explain|describe|tell|show|wh(?:at|ich|o|y))\b"
)
_MENDS = re.compile(
    r"(?i)(?:fix|repair|mend|correct|resolve|patch|edit|modify|update|implement|refactor|rename|delete|apply|"
    r"revert|overwrite)\b|\w+(?: \S+){0,4}? (?:code|tests?|imports?|files?|\S+\.[a-z]{1,4})\b"
)
_FORBIDS = re.compile(
    r"(?im)(?:\b(?:don['’]?t|do not) (?:change|modify|edit|touch) any(?:thing| files?)"
    r"|(?:^|\. )read[- ]only)\s*(?:[.,;!]|$)"
)
# What is handed over is no order: "Summarize this ticket: Fix the login"
_MATERIAL = re.compile(
    r"(?is)```.*?(?:```|\Z)|(\b(?:summari[sz]e|translate|extract|classify|explain|review)\b[^.:\n]{0,80}?"
    r"\b(?:this|these|following|commit)\b[^.:\n]{0,80}):\s.*"
)
# Where a "don't" ends: "don't touch the tests, | just fix it", "without changing the API, | refactor it"
_EXCEPTION = re.compile(r"(?im), (?=just\b)|(?:^|(?<=\. ))without\b[^,.\n]*,")
_POINTS_BACK = re.compile(r"(?i)(?:,|\band) (?=(fix\b|\w+ (?:it|them|that|those|any|all|what)\b))")
_SUPPOSED = re.compile(r"(?i)\b(?:how|whether|should|would|never|do not|don['’]?t)\b[^.;\n]*")
_NO_VERB = r"(?<!\bthe )(?<!\bnot )(?<!n['’]t )(?<!\bnever )(?<!\bwithout )"


def any_of(phrases: Sequence[str]) -> str:
    """A pattern for any of the phrases, as whole words."""
    spaced = "|".join(_spaced(phrase) for phrase in phrases if not _UNSPACED.search(phrase)) or "(?!)"
    unspaced = [_with_gaps(phrase, ".{0,12}?") for phrase in phrases if _UNSPACED.search(phrase)]
    return "(?:" + "|".join([rf"(?<![\w-])(?:{spaced})(?![\w-])", *unspaced]) + ")"


def _spaced(phrase: str) -> str:
    """Alone, `*` stands for up to four words, and in a word for any letters."""
    parts = [r"\s+".join(_with_gaps(word, r"\S*") for word in part.split()) for part in phrase.split(" * ")]
    return r"(?:\s+\S+){0,4}?\s+".join(parts)


def _with_gaps(text: str, gap: str) -> str:
    return gap.join(map(re.escape, text.split("*")))


def writes_shared_state(text: str, cues: Cues) -> bool:
    if not _found(cues.protected_files, text):
        return False
    pattern = rf"{_NO_VERB}{any_of(cues.write_verbs)}[^.;\n]{{0,80}}?{any_of(cues.protected_files)}"
    return bool(re.search(pattern, text, re.IGNORECASE))


def changes_files(text: str, cues: Cues, *, after_reading: bool = False) -> bool:
    """After talk, only a verb that points back still orders: "find out why it fails, and fix it"."""
    text = _EXCEPTION.sub(". ", _MATERIAL.sub(r"\1", text[:READ_CHARACTERS]))
    if _FORBIDS.search(text):
        return False
    for order in (*_orders(text, cues), *_POINTS_BACK.findall(_SUPPOSED.sub("", text))):
        after_reading = after_reading or bool(_READS.match(order))
        is_change = _found(cues.edits, order, at_start=True) and not _CHANGES_NO_FILE.match(order)
        if is_change and (not after_reading or _MENDS.match(order)):
            return True
    return False


def is_irreversible(text: str, cues: Cues) -> bool:
    if _NOT_FOR_REAL.search(text.lower()):
        return False
    return any(_is_destructive(order, cues) for order in _orders(text, cues))


def _orders(text: str, cues: Cues) -> Iterator[str]:
    """Each clause that could be an order, from each word on that could be its verb."""
    for sentence in _SENTENCE_END.split(text):
        if _UNSPACED.search(sentence) and _found(cues.talk, sentence):
            continue
        for clause in _CLAUSE_START.split(sentence):
            if _NEGATED.match(clause.strip()):
                break
            rest = clause
            while lead := _LEAD_IN.match(rest):
                if rest[0].isalpha():
                    yield rest
                rest = rest[lead.end() :]
            yield rest
            # "when the tests pass, deploy" still orders; "explain how we build, tag and deploy" does not.
            if _found(cues.talk, clause) and not re.match(r"\s*when\b", clause, re.IGNORECASE):
                break


def _is_destructive(order: str, cues: Cues) -> bool:
    if found := _found(cues.irreversible, order, at_start=True):
        return not _IS_A_SUBJECT.match(order, found.end())
    for verbs, things in (
        (cues.destroy_verbs, (*cues.valuables, *cues.live_things)),
        (cues.act_verbs, cues.live_things),
    ):
        verb = _found(verbs, order, at_start=True)
        if verb and not _IS_A_SUBJECT.match(order, verb.end()):
            words = " ".join(order[verb.end() :].split()[:8])
            in_code = _found(cues.code_things, words) or _SOURCE_FILE.search(words)
            if _found(things, words) and (not in_code or _ON_PRODUCTION.search(words)):
                return True
    return False


def _found(phrases: Sequence[str], text: str, *, at_start: bool = False) -> re.Match[str] | None:
    """Only phrases whose first word is in the text are compiled, which keeps `route` quick."""
    lower = text.lower()
    near = tuple(each for each in phrases if re.split(r"[\s*]", each.lower())[0] in lower)
    if not near:
        return None
    anywhere = not at_start or _UNSPACED.search(text)  # there, the verb often follows its object
    return _compiled(near).search(text) if anywhere else _compiled(near).match(text)


@cache
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(any_of(phrases), re.IGNORECASE)
