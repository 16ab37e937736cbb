"""What the words around an amount say of it: its hedge, period and sign, and which way it moved."""

import re
from typing import Any

from msgspec.structs import replace

from polyroute.figures.figure import Figure
from polyroute.figures.lexicon import PERIODS, WORDS, either

_HEDGES = {word: name for name in ("over", "under", "about") for word in WORDS[name]}
_HEDGE = re.compile(rf"(?<![a-z])({either(_HEDGES)}) ?$")
_HEDGE_AFTER = re.compile(
    r"(?P<over>\+| or (?:more|higher|above)\b|以上)|(?P<under> or (?:less|fewer|lower)\b)"
)
_PER = re.compile(
    rf"(?: ?[a-z]+)?(?:(?: ?/ ?| per )[a-z]+)??(?: ?/ ?| per | an? )({either(PERIODS)})\b"
    r"(?! (?:ago|earlier|later|before|after))"
)
_PER_BEFORE = re.compile(r"\b(annual|yearly|monthly|weekly|daily|hourly)(?: [a-z]+){1,2} (?:is|was|of) $")
_DENIED = re.compile(r"(?:\bnot|\bnever|n't)(?: [a-z]+){0,2} $")  # "do not take more than"
_MINUS = re.compile(r"(?:(?:^|(?<![\d%]) |[(|:=])-|\bminus |\bnegative )$")
_WAYS = dict.fromkeys(WORDS["up"], 1) | dict.fromkeys(WORDS["down"], -1)
_SIDES = dict.fromkeys(WORDS["higher"], 1) | dict.fromkeys(WORDS["lower"], -1)
_RESULTS = dict.fromkeys(WORDS["profit"], 1) | dict.fromkeys(WORDS["loss"], -1)
_CLAUSE = re.compile(r"[;:|()]|[,.] |\b(?:and|but|while|as|after|because|which|that|who|when|despite|due)\b")
_SINCE = re.compile(r"(?: in \d{4})?,? \(?(up|down) from\b")
# "a net loss of ", "profit in 2024 was ", "net income rose 12% to ", "lost "
_RESULT = re.compile(
    rf"\b({either(_RESULTS)})(?: (?:in|for) (?:\d{{4}}|the year))?"
    r"(?: (?:of|was|were|is|reached|totall?ed|stood at|[a-z]+(?: by)?(?: [\d.]+%)? to))? $"
)
_RESULT_AFTER = re.compile(rf" (?:net |operating )?({either(_RESULTS)})\b")
_MOST_BETWEEN = 9


def qualified(figure: Figure, text: str) -> Figure:
    lead = text[max(figure.start - 120, 0) : figure.start].lower()
    after = text[figure.end : figure.end + 40].lower()
    is_negative = "-" in figure.text[:5].partition(str(figure.value)[0])[0] and figure.is_money
    if minus := _MINUS.search(lead, max(len(lead) - 10, 0)):
        lead = lead[: minus.start()] + " "
    hedge, lead = _hedge(lead, after)
    said = _move(lead, after)
    if minus or is_negative:
        said |= {"sign": -1, "is_negative": True, "text": f"-{figure.text}" if minus else figure.text}
    elif lead.endswith("+"):
        said |= {"sign": 1, "role": "by"}
    elif figure.is_money and not said.get("sign"):
        result = _RESULT.search(lead, max(len(lead) - 50, 0)) or _RESULT_AFTER.match(after)
        said["sign"] = _RESULTS[result[1]] if result else 0
    per = _PER.match(after) or _PER_BEFORE.search(lead, max(len(lead) - 50, 0))
    return replace(figure, hedge=hedge, per=PERIODS[per[1]] if per else 0, **said)


def _hedge(lead: str, after: str) -> tuple[str, str]:
    """The hedge before or after an amount, and the lead without it."""
    hedge = ""
    if found := _HEDGE.search(lead, max(len(lead) - 16, 0)):
        rest = lead[: found.start()]
        if found[1] == "up to" and rest.endswith((" went ", " moved ")):
            return "", lead
        hedge, lead = _HEDGES[found[1]], rest
    elif found := _HEDGE_AFTER.match(after):
        hedge = found.lastgroup or ""
    if hedge in ("over", "under") and _DENIED.search(lead):
        hedge = "under" if hedge == "over" else "over"
    return hedge, lead


def _move(lead: str, after: str) -> dict[str, Any]:
    """As in "cut its rate by 5", "fell to 5", "down 5", "a 5% rise" and "5% lower"."""
    words = _CLAUSE.split(lead)[-1].split()[-_MOST_BETWEEN - 2 :]
    last = words[-1] if words else ""
    if " ".join(words[-2:]) in WORDS["no_move"]:
        return {}
    moves = [_WAYS[word] for word in words if word in _WAYS]
    following = "".join(after.split()[:1]).strip(",.;)") if after[:1] == " " else ""
    if following in _SIDES:
        return {"role": "than", "sign": _SIDES[following]}
    since = _SINCE.match(after)
    way = _WAYS[since[1]] if since else 0
    if last in ("from", "to"):
        way = moves[-1] if moves else way
        return {"role": last, "way": way} if way or last == "from" else {}
    if (last == "by" and moves) or last in _WAYS or (last == "of" and _WAYS.keys() & words[-2:-1]):
        return {"role": "by", "sign": moves[-1]}
    if following in _WAYS and last in ("a", "an") and following not in ("up", "down"):
        return {"role": "by", "sign": _WAYS[following]}
    return {"role": "to", "way": way} if way else {}


def sign_in_row(label: str, is_negative: bool) -> int:
    """That of a cell in a row such as "Net income (loss)". Brackets make a cell negative too."""
    outside, _, inside = label.lower().partition("(")
    named, aside = ({sign for word, sign in _RESULTS.items() if word in part} for part in (outside, inside))
    if named == {-1}:  # "Net loss (income)"
        return 1 if is_negative and re.search("gain|income|profit", inside) else -1
    if is_negative:
        return -1
    return 1 if named or aside == {-1} else 0
