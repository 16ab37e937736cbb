"""Gives a paragraph or table row as plain text, with a mark for each of its links and other citations."""

import re
from collections.abc import Sequence

from polyroute.citations import details
from polyroute.citations.bare_numbers import wants_a_number
from polyroute.citations.inline import Code, Inline, Link
from polyroute.citations.marks import CLOSE, MARK, OPEN, SOURCES_TITLE
from polyroute.citations.references import Citation
from polyroute.citations.spellings import BARE_URL, RAISED_DIGITS
from polyroute.citations.styles import Marker, MarkStyle
from polyroute.figures import scan
from polyroute.sources.readers.blocks import PICTURE

_ONLY_A_NAME = re.compile(
    r"[\W\d]*(sources?|link|here|ref|via|see|cite)?[\W\d]*|[\w-]+(\.[a-z]{2,})+", re.IGNORECASE
)
_LEAD_IN = re.compile(
    rf"(?:\(|(?:{SOURCES_TITLE.pattern})(?<=:)|\(see)(?:[\s,;]|and|{OPEN}\d+{CLOSE})*$", re.IGNORECASE
)
_SENTENCE_END = re.compile(rf"[.!?。][\"”)]?(?:[\s,;]|{OPEN}\d+{CLOSE})*$")
_GOES_ON = re.compile(r"\s*(?:[^\W\d_](?<![A-Z])|[A-Z]{2}|[':’]|, [a-z])")
# "citation:40 shops", "oai_citation:11‡port.example" or "3†source"
_SAYS_SO = re.compile(r"(?i)\W?(?:(?:oai_?)?(?:citation|cite|source|ref)s?(?:_\w+)? ?[:：]|(?:\d+:)?\d+[†‡])")
# Its digits are no figure: "web:11", "p. 12", "arXiv:2401.01234", "turn0news3", "Reuters+2", "a.org/2025"
_IDENTIFIER = re.compile(
    rf"(?i:web|doc|doi|arxiv|pmid|pmc|isbn|(?:foot)?note|citation|pp?\.|pages?|{SOURCES_TITLE.pattern})"
    r"[:：]? ?#?\d(?:[\d.–-]*|[\d.]+[/v]\S+)|turn\d+[a-z]+\d+"
    r"|(?:[A-Z]\w*(?: [A-Z]\w*)*|[\w.-]+\.[a-z]{2,})\+\d[\w.+]*|[\w.-]+\.[a-z]{2,}(?:/\S*| \+\d\d?)"
)
# ChatGPT labels a citation with its page's title, figures and all.
_FROM_A_CHAT = re.compile(r"#:~:text=|utm_source=(?:chatgpt|openai)")
_MAY_CITE = re.compile(rf"[\d{RAISED_DIGITS}\[]|://|n\.\s?d\.")
_INITIALS = re.compile(r"\.[A-Za-z]\.")
_MOST_WORDS_IN_A_NAME = 12
_LONGEST_NAME = 300


def marked(
    cell: Inline, styles: Sequence[MarkStyle], marker: Marker, *, in_later_column: bool = False
) -> str:
    """The ends of its lines stay in it."""
    pieces = [_with_marks(piece, styles, marker) for piece in cell.pieces]
    texts: list[str] = []
    before, has_words = "", False
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        if isinstance(piece, Link):
            after = following if isinstance(following, str) else ""
            fills_cell = in_later_column and not has_words and not holds_words(after)
            label = _label(piece, before.rstrip(), after, fills_cell)
            # A mark after the stop of "[U.S.](…) Navy" would end the sentence.
            end = len(label) - 2 if _INITIALS.search(label[-3:]) else len(label)
            piece = label[:end] + marker.mark(Citation([piece.url])) + label[end:]
        texts.append(piece)
        before, has_words = (before + piece.replace(PICTURE, ""))[-200:], has_words or holds_words(piece)
    return "".join(texts)


def _label(link: Link, before: str, after: str, fills_cell: bool) -> str:
    """What stays of a link's text in its sentence. The ends of its lines always do."""
    line_ends = "\n" * link.text.count("\n")
    if _is_only_label(link, before, after, fills_cell):
        return line_ends
    # The figure in "according to [Top 10 Ferries](…)" is not the sentence's.
    title = " ".join(link.text.split())[:_LONGEST_NAME]
    if re.search(r"\d", title) and details.is_credited(before, after) and details.is_title(title):
        return _stand_in(before) + line_ends
    return link.text


def _stand_in(before: str) -> str:
    if not before or before[-1] in ".!?":
        return "One source"
    return "source" if before.lower().endswith(" the") else "one source"


def holds_words(text: str) -> bool:
    return bool(MARK.sub("", text).strip(" ,;\n"))


def _with_marks(piece: str | Code | Link, styles: Sequence[MarkStyle], marker: Marker) -> str | Link:
    if not isinstance(piece, str):
        return piece.text if isinstance(piece, Code) else piece
    if _MAY_CITE.search(piece):
        for style in styles:
            piece = style.applied(piece, marker)
    return piece


def _is_only_label(link: Link, before: str, after: str, fills_cell: bool) -> bool:
    """Whether a link's text only names its source, as in `[1]` or `(Annual report)`, and states nothing."""
    label = link.text.replace("\n", " ")
    if re.fullmatch(r"[\W\d]*", label):
        return label == link.reference or _is_mark(label, before, after, fills_cell)
    if _SAYS_SO.match(label) or (_FROM_A_CHAT.search(link.url) and before.endswith(("(", CLOSE))):
        return True
    is_name = len(label) <= _LONGEST_NAME and (_ONLY_A_NAME.fullmatch(label) or _IDENTIFIER.fullmatch(label))
    if is_name or BARE_URL.match(label):
        return True
    if len(label.split()) > _MOST_WORDS_IN_A_NAME:
        return False
    if scan.has_amount(label):
        return bool(_LEAD_IN.search(before) and after[:1] in "),;." and details.is_title(label))
    follows_sentence = _SENTENCE_END.search(before) and not _GOES_ON.match(after)
    is_sentence = len(label.split()) > 3 and (label + after[:1]).rstrip().endswith(".")
    return bool(fills_cell or _LEAD_IN.search(before) or (follows_sentence and not is_sentence))


def _is_mark(label: str, before: str, after: str, fills_cell: bool) -> bool:
    """In "it sold [12,000](…) bikes", the label is the claim's own number."""
    if re.fullmatch(r"[\[【]\^?[\d, –-]+[\]】]|\^\d+\^?|\W*", label):
        return True
    if not re.fullmatch(r"\W?\d{1,3}", label) or label[0] in "$€£+-" or fills_cell:
        return False
    ends_clause = after[:1] in ".,;。，" and before[-1:] not in ":$€£" and not wants_a_number(before)
    return ends_clause or before[-1:] in ".,;(]。" + CLOSE
