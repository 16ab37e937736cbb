"""A brief's own HTML page, cut down to the brief, so that it is checked as its Markdown would be."""

_SIGNATURE = b'<meta name="generator" content="polyroute">'
_NOT_THE_BRIEF = "[popover], #sources .paper, #record"
"""The passages behind the marks, their printed copies, and the record of the run."""


def as_plain_brief(data: bytes) -> bytes:
    """Any other file is given back as it is."""
    if _SIGNATURE not in data[:1000]:
        return data
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(data)
    for node in reversed(page.css(_NOT_THE_BRIEF)):
        node.decompose()
    for button in page.css("button.cite"):
        button.replace_with(f"[{button.text()}]")
    return (page.html or "").encode()
