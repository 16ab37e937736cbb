"""The brief's sources as BibTeX."""

import re

from polyroute.brain.findings import CitedPage, Findings
from polyroute.checking.reports.naming import is_web, place_of
from polyroute.formats.text import one_line, printable

_SPELLED = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
# BibTeX counts even escaped braces, so a lone one would end the entry.
_SPELLED |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}


def exported(findings: Findings) -> bytes:
    entries = (_entry(number, page) for number, page in enumerate(findings.sources, start=1))
    return "\n".join(entries).encode()


def _entry(number: int, page: CitedPage) -> str:
    place = place_of(page.address)
    title = one_line(page.title or place, 300)
    year = re.match(r"\d{4}", page.published or "")
    url = re.sub(r"[{}\\\s]", lambda found: f"%{ord(found[0]):02X}", place) if is_web(place) else ""
    fields = {
        "title": f"{{{_escaped(title)}}}",
        "year": year[0] if year else "",
        "date": _escaped(page.published or ""),
        "howpublished": rf"\url{{{url}}}" if url else _escaped(place),
        "url": url,
        "urldate": page.retrieved if url else "",
    }
    word = next(iter(re.findall(r"[a-z]{4,20}", title.lower())), "source")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{word}{fields['year']}-{number},\n{lines}}}\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^{}&%$#_]", lambda found: _SPELLED.get(found[0], f"\\{found[0]}"), printable(text))
