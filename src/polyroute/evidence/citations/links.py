"""Finds the citations in a paragraph or table cell of a document: links, bare URLs and marks."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from markdown_it.token import Token
from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.evidence.citations.marks import CLOSE, MARK, OPEN, SOURCES_TITLE
from polyroute.evidence.quantities import numbers

BARE_URL = re.compile(r"https?://[^\s<>\"“”。、，）\ufdd0]{1,2000}")
_LABELS = r"\d{1,3}(?:\s*[,;–-]\s*\d{1,3})*"
_NUMBERED = re.compile(rf"[\[【](?:(?:sources?|refs?\.?) )?({_LABELS})[\]】]", re.IGNORECASE)
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED_MARK = re.compile(rf"(?:(?<=[.,;:!?%)”])|(?<=[^\W\d]{{3}}))[{_RAISED}]+(?:[,˒][{_RAISED}]+)*")
_SUP = re.compile(rf"<sup>({_LABELS})</sup>")
_ONLY_A_NAME = re.compile(
    r"[\W\d]*(sources?|link|here|ref|via|see|cite)?[\W\d]*|[\w-]+(\.[a-z]{2,})+", re.IGNORECASE
)
_LEAD_IN = re.compile(
    rf"(?:\(|(?:{SOURCES_TITLE.pattern})(?<=:)|\(see)(?:[\s,;]|and|{OPEN}\d+{CLOSE})*$", re.IGNORECASE
)
_SENTENCE_END = re.compile(rf"[.!?。][\"”)]?(?:[\s,;]|{OPEN}\d+{CLOSE})*$")
_GOES_ON = re.compile(r"\s*(?:[^\W\d_](?<![A-Z])|[A-Z]{2}|[':’]|, [a-z])")
_SPACES = re.compile(r"\s{2,}")
_MOST_WORDS_IN_A_NAME = 12
_LONGEST_NAME = 300
MAX_CITATIONS = 200_000


class _Link(Struct):
    url: str
    reference: str | None
    label: str = ""


class Tally:
    """Counts a document's citations. A short one can hold millions: a range or a source line multiplies."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, urls: Sequence[str]) -> None:
        self._count += len(urls)
        if self._count > MAX_CITATIONS:
            raise PolyrouteError(
                f"the document has more than {MAX_CITATIONS:,} citations, one for each sentence and source",
                hint="Split it, or give each sentence only its own sources.",
            )


def as_plain_marks(markdown: str, labels: Container[str]) -> str:
    """Rewrite the marks that Markdown would read as something else. `labels` have a definition."""
    markdown = _SUP.sub(r"[\1]", markdown)
    return re.sub(r"\[(\d{1,3})\](?=\[\d{1,3}\])", lambda m: m[0] + " " * (m[1] in labels), markdown)


def marked(
    cells: Sequence[Token], notes: Mapping[str, list[str]], tally: Tally
) -> tuple[str, list[list[str]]]:
    """A block's plain text with a mark for each citation, and each mark's URLs."""
    targets: list[list[str]] = []

    def mark(urls: list[str]) -> str:
        tally.add(urls)
        targets.append(urls)
        return f"{OPEN}{len(targets) - 1}{CLOSE}"

    texts = []
    for place, cell in enumerate(cells):
        pieces = list(_pieces(cell, notes, mark))
        text, has_words = "", False
        for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
            if isinstance(piece, str):
                more = piece
            elif piece.url.startswith(("#", "mailto:")):
                more = piece.label
            else:
                after = following if isinstance(following, str) else ""
                fills_cell = place > 0 and not has_words and not _has_words(after)
                silent = _is_only_label(piece, text[-200:], after, fills_cell)
                more = ("" if silent else piece.label) + mark([piece.url])
            text += more
            has_words = has_words or _has_words(more)
        texts.append(text)
    # A cell of citations alone is no cell of the claim.
    return re.sub(rf" \| (?=(?:{MARK.pattern}[\s,;]*)+(?:\||$))", " ", " | ".join(texts)), targets


def _has_words(text: str) -> bool:
    return bool(MARK.sub("", text).strip(" ,;"))


def _pieces(
    cell: Token, notes: Mapping[str, list[str]], mark: Callable[[list[str]], str]
) -> Iterator[str | _Link]:
    """Text and links by turns."""
    link: _Link | None = None
    text = ""
    for token in cell.children or ():
        anchor = token.type == "html_inline" and re.match(r"""<a\s[^>]*href=["']([^"']+)""", token.content)
        content = " " if token.type in ("softbreak", "hardbreak") else _SPACES.sub(" ", token.content)
        if token.type == "link_open" or anchor:
            yield text + (link.label if link else "")
            text, link = "", _Link(anchor[1] if anchor else str(token.attrs["href"]), token.meta.get("label"))
        elif link and (token.type == "link_close" or content == "</a>"):
            yield link
            link = None
        elif token.type == "footnote_ref":
            text += mark(notes.get(f"^{token.meta['label']}", []))
        elif token.type in ("text", "code_inline", "softbreak", "hardbreak"):
            if link:
                link.label += content
            else:
                text += _with_marks(content, notes, mark) if token.type == "text" else content
    yield (link.label if link else "") + text


def _with_marks(text: str, notes: Mapping[str, list[str]], mark: Callable[[list[str]], str]) -> str:
    def bare(found: re.Match[str]) -> str:
        url = found[0].rstrip(".,;:!?'*")
        while url[-1] in ")]" and url.count(url[-1]) > url.count("(" if url[-1] == ")" else "["):
            url = url[:-1].rstrip(".,;:!?'*")
        return mark([url]) + found[0][len(url) :]

    def urls_of(labels: str) -> list[str]:
        spans = re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", labels)
        cited = (n for first, last in spans for n in range(int(first), int(last or first) + 1))
        return [url for number in dict.fromkeys(cited) for url in notes.get(str(number), ())]

    def raised(found: re.Match[str]) -> str:
        urls = urls_of(found[0][:12].translate(str.maketrans(_RAISED, "0123456789")))
        return mark(urls) if urls else found[0]

    text = _NUMBERED.sub(lambda found: mark(urls_of(found[1])), BARE_URL.sub(bare, text))
    return _RAISED_MARK.sub(raised, text)


def _is_only_label(link: _Link, before: str, after: str, fills_cell: bool) -> bool:
    """Whether a link's text only names its source, as in `[1]` or `(Annual report)`, and states nothing."""
    label, before = link.label, before.rstrip()
    if re.fullmatch(r"[\W\d]*", label):  # "sold [12,000](…) bikes" is the claim's own number
        return bool(re.fullmatch(r"\[\^?\d+\]|\W*", label) or label == link.reference) or (
            len(label) < 3 and not fills_cell and before[-1:] in ".,;(]" + CLOSE
        )
    if (len(label) <= _LONGEST_NAME and _ONLY_A_NAME.fullmatch(label)) or BARE_URL.match(label):
        return True
    if numbers.figures(label) or len(label.split()) > _MOST_WORDS_IN_A_NAME:
        return False
    follows_sentence = _SENTENCE_END.search(before) and not _GOES_ON.match(after)
    is_sentence = len(label.split()) > 3 and (label + after[:1]).rstrip().endswith(".")
    return bool(fills_cell or _LEAD_IN.search(before) or (follows_sentence and not is_sentence))
