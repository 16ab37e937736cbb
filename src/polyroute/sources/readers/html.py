"""HTML pages. The whole page is read: main-text extractors lose about one real quote in twenty."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import walls
from polyroute.sources.readers.blocks import Content, File, Paragraph, own, squeezed
from polyroute.sources.readers.html_blocks import BLOCKS, blocks_of, with_rows_packed
from polyroute.sources.readers.html_looks import Looks

MAX_DEPTH = 2000
_DATE_TAGS = (
    'meta[property="article:published_time"],meta[itemprop="datePublished"],meta[name="date" i],'
    'meta[name="pubdate"],meta[name="citation_publication_date"],meta[name="dc.date" i],'
    'meta[name="dcterms.issued" i],time[itemprop="datePublished"],time[pubdate]'
)
_DATE = r"(\d{4})[-/](\d\d)[-/](\d\d)"
_VOID_TAGS = "area base br col embed hr img input link meta param source track wbr"
_TAGS_THAT_END_UNSAID = "a body dd dt html li option p rp rt tbody td th thead tr"
_VOID, _ENDS_BY_ITSELF = frozenset(_VOID_TAGS.split()), frozenset(_TAGS_THAT_END_UNSAID.split())
# A comment, a script or style with its content, or a tag: the slash of an end tag, its name, the rest.
_TAG = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][\w:-]*+)([^<>]*+)")
_SELF_CLOSED = re.compile(r"<([a-zA-Z][\w:-]*+)([^<>]*+)(?<=/)>")
# 0; url=/next    5;URL='https://example.org/'
_REFRESH = re.compile(r"""(?is)\s*(\d{0,9})[\d.]*\s*[;, ]\s*(?:url\s*=\s*)?["']?([^"']+)""")
_LONGEST_REDIRECT_DELAY = 10
_UNDECODED = "\ufffd"


def read(file: File) -> Content:
    tree = tree_of(file)
    title = squeezed(own(node.text())) if (node := tree.css_first("title:not(svg title)")) else ""
    found = blocks_of(tree, Looks("".join(style.text() for style in tree.css("style"))))
    is_app = any(not root.text().strip() for root in tree.css("#root,#app,#__next,#__nuxt,app-root"))
    walls.check(title, found, is_app=is_app and bool(tree.css_first("script")))
    heads = [Paragraph(title)] if title and not file.to_verify else []
    return Content([*heads, *found], title, _published(tree))


def refresh_target(file: File) -> str | None:
    """Where a page sends its reader at once, by a meta refresh."""
    if not re.search(rb"(?i)http-equiv\s*=\s*[\"']?refresh", file.data):
        return None
    for node in tree_of(file, is_shown=False).css('meta[http-equiv="refresh" i]:not(noscript meta)'):
        found = _REFRESH.match(node.attributes.get("content") or "")
        if found and found[2].strip() and int(found[1] or 0) <= _LONGEST_REDIRECT_DELAY:
            return found[2].strip()
    return None


def tree_of(file: File, *, is_shown: bool = True) -> LexborHTMLParser:
    # Without a default, w3lib guesses the encoding of a page that declares none.
    encoding, html = html_to_unicode(file.content_type, file.data, default_encoding="utf-8")
    has_bad_bytes = html.count(_UNDECODED) > file.data.count(_UNDECODED.encode())
    if is_shown and has_bad_bytes and _UNDECODED in _TAG.sub("", html):
        raise Unreadable(
            f"some of its text is not {encoding.upper()}, and it declares no other encoding; "
            "save it as UTF-8, or name its encoding in a <meta charset>"
        )
    is_xhtml = "xhtml" in file.media_type or file.suffix == "xhtml" or html.lstrip().startswith("<?xml")
    if is_xhtml:  # to an HTML parser, `<script/>` opens a script that swallows the page
        html = _SELF_CLOSED.sub(
            lambda tag: tag[0] if tag[1] in _VOID else f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", html
        )
    if html.count("<") > MAX_DEPTH:
        _check_depth(html)
    return LexborHTMLParser(with_rows_packed(html))


def _check_depth(html: str) -> None:
    """The parser's time grows with the square of the depth, so that is estimated beforehand."""
    stack: list[str] = []
    opened: Counter[str] = Counter()
    for _, closing, name, attributes in (tag.groups("") for tag in _TAG.finditer(html)):
        name = name.lower()
        if name in _ENDS_BY_ITSELF:
            while name != "a" and stack and stack[-1] not in BLOCKS:  # a <font> that a cell left open
                opened[stack.pop()] -= 1
        elif closing:
            while opened[name]:
                last = stack.pop()
                opened[last] -= 1
                if last == name:
                    break
        elif name and name not in _VOID and (name in BLOCKS or not attributes.endswith("/")):
            stack.append(name)
            opened[name] += 1
            if len(stack) > MAX_DEPTH:
                raise Unreadable(
                    f"its HTML is nested past the limit of {MAX_DEPTH:,} levels; save it as PDF or text"
                )


def _published(tree: LexborHTMLParser) -> str | None:
    stated = [
        node.attributes.get("content") or node.attributes.get("datetime") for node in tree.css(_DATE_TAGS)
    ]
    for script in tree.css('script[type="application/ld+json"]'):
        stated += re.findall(r'"datePublished"\s*:\s*"([^"]+)', script.text())
    return next(("-".join(date.groups()) for text in stated if (date := re.match(_DATE, text or ""))), None)
