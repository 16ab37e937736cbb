"""Knows a page that is not the page: an empty shell, a bot check, a consent wall or a soft 404."""

import re
from collections.abc import Sequence

from polyroute.evidence.page import Gone, Unreadable
from polyroute.evidence.readers.blocks import Block, Paragraph
from polyroute.evidence.readers.inline import bare
from polyroute.evidence.words import UNSPACED

_WAY_OUT = "save it from a browser, and give that file"
_SHELL = f"it shows no text without JavaScript; {_WAY_OUT}"
_BOT_CHECK = f"it shows a check for bots in place of the page; {_WAY_OUT}"
_CONSENT = f"it asks for consent in place of the page; {_WAY_OUT}"
_LOGIN = f"it asks for a login or subscription in place of the page; {_WAY_OUT}"
_GONE = "the site says that there is no such page"
_LONGEST_WALL = 2500

# What such pages say, by the reason given for them. Each phrase is an example of itself.
_NOTICES = {
    _GONE: r"\b(page|article|content|url|file|document)\b.{0,50}(not be found|n.t be found|not found"
    r"|not exist|n.t exist|no longer (exists|available))|(not|n.t) (seem to )?find (that|this|the) page"
    r"|^(error )?404\b([.:!]|$)|seite.{0,30}nicht gefunden|page.{0,30}introuvable|página no encontrada"
    r"|页面不存在|ページが見つかりません",
    _BOT_CHECK: r"(you are|you.re|i.m|i am) (not )?(a )?(human|bot|robot)|are you a (human|bot|robot)"
    r"|checking (your browser|if the site)|(complete|solve) the (captcha|security check|challenge)"
    r"|unusual traffic from|security of your connection|press (and|&) hold to|request unsuccessful"
    r"|you have been blocked|kein roboter|pas un robot|人机验证|安全验证",
    _SHELL: r"(enable|turn on|activate|allow|requires?|needs?|without|aktivieren|active[rz]|habilit|activa"
    r"|启用).{0,40}javascript|javascript.{0,40}(enabled|disabled|required|turned off|not available|aktivier"
    r"|activé|有効)|^(loading|please wait|redirecting)\b\D{0,30}$|you are (not|being) \w* ?redirected",
    _CONSENT: r"\b(we|site|website|partners)\b.{0,40}\buses? cookies|(accept|reject|allow) (all$|cookies)"
    r"|before you continue|we value your privacy|verwende[nt] cookies|alle akzeptieren|utilisons des cookies"
    r"|tout accepter|(usamos|utilizamos) cookies",
    _LOGIN: r"(sign in|log ?in|subscribe|register) to (continue|read|view|see|access)",
}
# The whole of such a page's title or main heading, or of a part of it such as "Page not found | Acme".
_TITLES = {
    _GONE: r"(oops\W+|sorry\W+)?(error\W*)?(404\W*)?(error\W*)?((page|file|article) )?not found(\W*404\W*)?"
    r"|(error )?404( error)?|seite nicht gefunden|page (introuvable|non trouvée)|página no encontrada"
    r"|页面不存在",
    _BOT_CHECK: r"just a moment|attention required|access denied|are you a (human|robot)|robot check|captcha"
    r"|pardon our interruption|human verification|(403 )?forbidden",
    _CONSENT: r"before you continue.*",
}
_TO_THE_READER = re.compile(
    r"(?i)\b(you|your|please|sorry|cookies?|browser|javascript|ray id|privacy|consent|cloudflare|few seconds"
    r"|personali[sz]ed?|rights reserved|home ?page)\b|©"
)
_STATEMENT = re.compile(rf"(?:\S+ ){{2}}\S+[.!?]|(?:\S+ ){{7}}|\d.* | .*\d|[{UNSPACED}]{{8}}")


def check(title: str, found: Sequence[Block], *, is_app: bool) -> None:
    """Raises if the page has a notice and nothing of its own. `is_app`: it has an empty root for scripts."""
    shown = [block for block in found if not block.furniture]
    if sum(len(b.text) if isinstance(b, Paragraph) else _LONGEST_WALL for b in shown) >= 4 * _LONGEST_WALL:
        return
    paragraphs = [(block, bare(block.text)) for block in found if isinstance(block, Paragraph)]
    if sum(len(text) for block, text in paragraphs if not block.furniture) > _LONGEST_WALL:
        return
    notices = [_notice(text) for _, text in paragraphs]
    statements = [
        text
        for (block, text), notice in zip(paragraphs, notices, strict=True)
        if not (block.furniture or block.heading or notice or _TO_THE_READER.search(text))
        and _STATEMENT.search(text)
    ]
    has_table = any(not isinstance(block, Paragraph) for block in shown)
    names = [title, *(text for block, text in paragraphs if block.heading == 1)]
    reason = next(filter(None, map(_titled, names)), "")
    if reason and not has_table and (any(notices) or sum(map(len, statements)) < 100):
        raise Gone(reason) if reason == _GONE else Unreadable(reason)
    if statements or has_table:
        return
    # A banner may lie over a page that has only a few words of its own.
    own = [notice for (block, _), notice in zip(paragraphs, notices, strict=True) if not block.furniture]
    said = set(own if shown else notices)
    if reason := next((each for each in _NOTICES if each in said), ""):
        raise Gone(reason) if reason == _GONE else Unreadable(reason)
    if is_app or (not shown and sum(len(text) for _, text in paragraphs) < _LONGEST_WALL):
        raise Unreadable(_SHELL)


def _notice(text: str) -> str:
    return next((why for why, said in _NOTICES.items() if re.search(said, text[:600], re.IGNORECASE)), "")


def _titled(title: str) -> str:
    parts = [part.strip(" .…!?").lower() for part in re.split(r" [|·–—-] ", title[:200])]
    return next((why for why, said in _TITLES.items() if any(re.fullmatch(said, part) for part in parts)), "")
