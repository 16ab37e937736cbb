"""polyroute's own HTML pages. They are no sources, and a brief among them is checked as its Markdown is."""

from pathlib import Path

_SIGNATURE = b'<meta name="generator" content="polyroute">'
_NOT_THE_BRIEF = "[popover], #sources .paper, #record"
"""The passages behind the marks, their printed copies, and the record of the run."""
_HEAD = 1000


def is_own_page(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _SIGNATURE in file.read(_HEAD)
    except OSError:  # it is reported where it is read as a source
        return False


def as_plain_brief(data: bytes) -> bytes:
    """Any other file is given back as it is."""
    if _SIGNATURE not in data[:_HEAD]:
        return data
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(data)
    for node in reversed(page.css(_NOT_THE_BRIEF)):
        node.decompose()
    for button in page.css("button.cite"):
        button.replace_with(f"[{button.text()}]")
    return (page.html or "").encode()
