"""What a sentence's own citation marks mean for its claims: a mark that leads nowhere, or a missing file."""

from msgspec.structs import replace

from polyroute.checking.claims import Claim
from polyroute.checking.rulings import Ruling
from polyroute.citations.sentence import Sentence
from polyroute.formats.text import one_line

LEADS_NOWHERE = "its citation mark leads to no link or file"


def applied(claim: Claim, ruling: Ruling) -> Claim:
    """What one source lacks is no fault, if another could not be read or a command gave it."""
    sentence = ruling.sentence
    is_lacking = claim.status in ("number_mismatch", "quote_missing") or (
        claim.status == "unsupported" and claim.verdict == "not_stated" and not ruling.is_refuted
    )
    is_unread = any(each.status in ("unreachable", "not_found") for each in ruling.claims)
    if claim.status == "not_found" and claim.url in sentence.unfound:
        claim = replace(claim, status="unreachable", reason=sentence.unfound[claim.url])
    elif is_lacking and (is_unread or (sentence.lost and sentence.urls)):
        reason = f"{claim.reason}, and the sentence's other source could not be checked"
        claim = replace(left_open(claim), status="unreachable", reason=reason)
    elif sentence.computed and not claim.is_confirmed:
        claim = replace(uncited(sentence), url=claim.url)
    return replace(claim, reason="; ".join(filter(None, [claim.reason, _lost_marks(sentence)])))


def left_open(claim: Claim) -> Claim:
    figures = (
        replace(each, outcome="unconfirmed") if each.outcome == "wrong" else each for each in claim.figures
    )
    return replace(claim, figures=tuple(figures))


def unchecked(sentence: Sentence, reason: str) -> Claim:
    return Claim(sentence.id, sentence.text, "".join(sentence.urls[:1]), status="unreachable", reason=reason)


def uncited(sentence: Sentence, reason: str = "it cites nothing") -> Claim:
    if sentence.computed:
        return unchecked(sentence, "it says that a command computed it, which cannot be checked")
    return Claim(sentence.id, sentence.text, status="uncited", reason=_lost_marks(sentence) or reason)


def _lost_marks(sentence: Sentence) -> str:
    return f"{LEADS_NOWHERE}: {one_line(' '.join(sentence.lost), 80)}" if sentence.lost else ""
