"""Which way a figure's thing moved, and whether the figure is a profit or a loss."""

import re

from polyroute.figures.model import Number, Shift

_UP = (
    r"rose|risen|rises?|grew|grown|grows?|increase[ds]?|climbed|jumped|surged|soared|expanded|raise[ds]?|"
    r"lifted|hiked|boosted|up"
)
_DOWN = (
    r"fell|fallen|falls?|drop(?:s|ped)?|decrease[ds]?|decline[ds]?|shr[au]nk|slipped|slid|dipped|plunged|"
    r"reduce[ds]?|cuts?|lower(?:ed|s)|slashed|trimmed|down"
)
_VERB = re.compile(rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))\b(?!-)", re.IGNORECASE)
_AMOUNT_NEXT = r"(?: (?:about|around|nearly|almost|roughly|over|just))? (?:US)?[$€£¥]?$"
_ROLE = re.compile(rf"\b(from|by|(?<!up )to){_AMOUNT_NEXT}")
_CLAUSE_END = re.compile(
    r"[;:|()]|[,.] |\b(?:and|but|while|as|after|because|which|that|who|when|despite|due|compared|\w{3,}ed)\b"
)
_SINCE = re.compile(r"(?: in \d{4})?,? \(?(?:(?P<up>up)|(?P<down>down)) from\b")
_MOST_WORDS_BETWEEN = 9

_PROFIT = r"profits?|(?:net|operating) (?:income|earnings)|surplus"
_LOSS = r"loss(?:es)?|deficit"
# "a net loss of $", "profit in 2024 was $", "net income rose 12% to $", "lost $"
_OUTCOME = re.compile(
    rf"\b(?:(?P<profit>{_PROFIT})|(?P<loss>{_LOSS}))(?: (?:in|for) (?:\d{{4}}|the year))?"
    rf"(?: (?:of|was|were|is|reached|totall?ed|stood at|[a-z]+(?: by)?(?: [\d.]+%)? to))?{_AMOUNT_NEXT}"
    rf"|\b(?P<lost>lost)(?=.*[$€£¥]$){_AMOUNT_NEXT}",
    re.IGNORECASE,
)
_OUTCOME_AFTER = re.compile(rf" (?:net |operating )?(?:(?P<profit>{_PROFIT})|(?P<loss>{_LOSS}))\b")
_GAIN_WORD = re.compile(r"\b(?:profit|income|earnings|gain|surplus)", re.IGNORECASE)
_LOSS_WORD = re.compile(rf"\b(?:{_LOSS})\b", re.IGNORECASE)
_BOTH = re.compile(
    rf"(?:profit|income|earnings|gain|surplus|{_LOSS})s?(?:[ ()/]+| or | and )"
    rf"(?:profit|surplus|{_LOSS})",
    re.IGNORECASE,
)
_PROFIT_ROW = re.compile(rf"(?:\w+ )?(?:{_PROFIT})(?: (?:before|after|for|attributable)\b.*)?", re.IGNORECASE)
_LOSS_ROW = re.compile(rf"(?:net |operating )?(?:{_LOSS})(?: (?:before|after|for)\b.*)?", re.IGNORECASE)


def move(lead: str, after: str) -> Shift:
    """`lead` is the text before the figure, as in "raised its rate by "."""
    role = _ROLE.search(lead, max(len(lead) - 20, 0))
    if role and (verbs := list(_VERB.finditer(lead, 0, role.start()))):
        between = lead[verbs[-1].end() : role.start()]
        if not _CLAUSE_END.search(between) and len(between.split()) <= _MOST_WORDS_BETWEEN:
            return Shift(verbs[-1].lastgroup or "", role[1])
    since = _SINCE.match(after)
    return Shift(since.lastgroup or "", "to") if since else Shift()


def outcome(lead: str, after: str) -> str:
    """`profit` or `loss`. A name that has both, as "net income (loss)", says neither."""
    lead = lead[-60:]
    found = _OUTCOME.search(lead) or _OUTCOME_AFTER.match(after)
    if not found or _BOTH.search(lead) or _BOTH.search(after[:30]):
        return ""
    return "profit" if found["profit"] else "loss"


def outcome_in_row(label: str, cell: Number) -> str:
    """Accounts put a loss in brackets, unless the label brackets the profit: "Loss (gain)"."""
    is_negative = cell.sign < 0 or "(" in cell.before[-3:].rpartition("|")[2]
    bracketed = " ".join(re.findall(r"\(([^)]*)\)", label))
    if _GAIN_WORD.search(bracketed) and _LOSS_WORD.search(label) and not _LOSS_WORD.search(bracketed):
        return "profit" if is_negative else "loss"
    if (_LOSS_WORD.search(bracketed) and _GAIN_WORD.search(label)) or _PROFIT_ROW.fullmatch(label):
        return "loss" if is_negative else "profit"
    return "loss" if _LOSS_ROW.fullmatch(label) and not _GAIN_WORD.search(label) else ""


def moved(number: Number) -> Shift:
    """By its verb or, in "went from 5 to 7", by its values."""
    if number.move.way:
        return number.move
    if number.trend:
        return Shift(number.trend, "")
    if number.is_change and number.span and number.sign > 0 and number.span[0] != number.span[1]:
        start, end = number.span
        return Shift("up" if end > start else "down", "to" if number.size == end else "from")
    return Shift()


def conflict(claimed: Number, found: Number) -> str:
    """How the evidence has the same value going another way, if it does."""
    if claimed.outcome and found.outcome and claimed.outcome != found.outcome:
        return f"as “{claimed.outcome}”, but as “{found.outcome}”"
    said, own = moved(claimed), moved(found)
    if not (said.way and own.way):
        return ""
    if said.role == "to" and own.role == "from":
        is_then = found.subject.dated and claimed.subject.times == found.subject.times
        return "" if is_then else "as where it ended, but as where it began"
    if (said.role == "from") != (own.role == "from"):
        return ""  # where one move ended, the next may begin
    if said.way != own.way:
        return f"as “{said.way}”, but as “{own.way}”"
    if {said.role, own.role} == {"by", "to"}:
        return f"as “{said.role}”, but as “{own.role}”"
    return ""
