"""Knows a page that is not the page: an empty shell, a bot check, a consent wall or a soft 404.

Such notices are known by their wording, mostly in English.
"""

import re
from collections.abc import Sequence

from polyroute.figures.words import UNSPACED
from polyroute.sources.page import Gone, Unreadable
from polyroute.sources.readers.blocks import Paragraph, Piece
from polyroute.sources.readers.inline import LINKED, bare

_WAY_OUT = "save it from a browser, and give that file"
_SHELL = f"it shows no text without JavaScript; {_WAY_OUT}"
_BOT_CHECK = f"it shows a check for bots in place of the page; {_WAY_OUT}"
_CONSENT = f"it asks for consent in place of the page; {_WAY_OUT}"
_LOGIN = f"it asks for a login or subscription in place of the page; {_WAY_OUT}"
_GONE = "the site says that there is no such page"
_LONGEST_WALL = 2500

# What such pages say, by the reason given for them.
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
_SMALL_PRINT = re.compile(
    r"(?i)\b(cookies?|browser|javascript|ray id|privacy|consent|cloudflare|few seconds|personali[sz]ed?"
    r"|personal data|ads|rights reserved|home ?page)\b|©"
)
_FIGURES_OF_WALLS = re.compile(r"(?i)\b(you|your|we|our|please|40[34]|id|seconds|copyright|reserved)\b|©")
_APOLOGY = re.compile(r"(?i)\b(you|your|please|sorry|try|go back|moved|link)\b")
# A short sentence, a longer run of words, words with a figure, or a few characters of Chinese or Japanese.
_STATEMENT = re.compile(rf"\s\S+\s\S+[.!?]|^(?:\S+ ){{7}}|\d\S* | \S*\d|[{UNSPACED}]{{8}}")


def check(title: str, found: Sequence[Piece], *, is_app: bool) -> None:
    """Raises if the page has a notice and nothing of its own. `is_app`: it has an empty root for scripts."""
    shown = [block for block in found if not block.furniture]
    own = [block for block in shown if isinstance(block, Paragraph)]
    if len(own) < len(shown) or sum(len(LINKED.sub("", block.text)) for block in own) > _LONGEST_WALL:
        return
    prose = (block.text for block in found if isinstance(block, Paragraph) and block.text.endswith("."))
    if not own and sum(map(len, prose)) > _LONGEST_WALL:
        return  # its content was taken for furniture
    if reason := _reason(title, own):
        raise Gone(reason) if reason == _GONE else Unreadable(reason)
    if not own or (is_app and not _statements(own)):
        raise Unreadable(_SHELL)


def _reason(title: str, own: Sequence[Paragraph]) -> str:
    notices = {_notice(bare(block.text)) for block in own}
    statements = _statements(own)
    if notices & {_GONE, _BOT_CHECK, _LOGIN}:
        statements = [text for text in statements if not _APOLOGY.search(text)]
    names = [title, *(bare(block.text) for block in own if block.heading == 1)]
    titled = next(filter(None, map(_titled, names)), "")
    if titled and (titled in notices or sum(map(len, statements)) < 100):
        return titled
    return "" if statements else next((reason for reason in _NOTICES if reason in notices), "")


def _statements(own: Sequence[Paragraph]) -> list[str]:
    """What the page says itself. A paragraph may hold both a notice and such a sentence."""
    texts = (bare(block.text) for block in own if not block.heading and LINKED.sub("", block.text).strip())
    sentences = (sentence for text in texts for sentence in re.split(r"(?<=[.!?]) ", text[:_LONGEST_WALL]))
    return list(filter(_is_statement, sentences))


def _is_statement(sentence: str) -> bool:
    has_figure = bool(re.search(r"\d", sentence)) and not _FIGURES_OF_WALLS.search(sentence)
    is_notice = _SMALL_PRINT.search(sentence) or _notice(sentence)
    return bool(_STATEMENT.search(sentence)) and (has_figure or not is_notice)


def _notice(text: str) -> str:
    return next((why for why, said in _NOTICES.items() if re.search(said, text[:600], re.IGNORECASE)), "")


def _titled(title: str) -> str:
    parts = [part.strip(" .…!?").lower() for part in re.split(r" [|·–—-] ", title[:200])]
    return next((why for why, said in _TITLES.items() if any(re.fullmatch(said, part) for part in parts)), "")
