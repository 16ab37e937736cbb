"""Writes the LaTeX within Markdown as plain text, so that its figures read like any others."""

import html
import re

from polyroute.citations.spellings import EXPONENT_BASE

# Code, a URL and an escaped character hold no formula, so they are matched first and left as they are.
_FORMULA = re.compile(
    r"`[^`]{1,400}`|://[^\s)]+|\$\$(?P<display>(?:\\.|[^$\\]){1,400})\$\$"
    r"|(?P<slashes>\\\\?)[(\[](?P<bracketed>(?s:.){1,400}?)(?P=slashes)[)\]]|\\."
    r"|\$(?P<inline>(?!\s)(?:\\\\?\$|\\[^$]|[^$\\]){1,400}+)(?<!\s)\$"
)
_SYNTAX = re.compile(r"\\[A-Za-z]{2}|\\[%$,;]|\{[,.]\}|[\^_]\{")
_ESCAPED_TWICE = re.compile(r"\\\\[A-Za-z%$]")
_PROSE = re.compile(r"\s[^\W\d_]{2}|[^\W\d_]{2}$|[(\[/–-]$")
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")
_STYLE = re.compile(r"(?:text|math)[a-z]*|[mh]box|boxed|boldsymbol|operatorname|left|right|[bB]igg?|bf|rm|!")
_SIGNS = {"cdot": "·", "sim": "~", "circ": "°", "degree": "°", "pounds": "£", "to": "→", "infty": "∞"}
_SPACES = (",", ";", ":", "\\", "quad", "qquad")


def as_plain_text(markdown: str) -> str:
    return _FORMULA.sub(_replaced, markdown) if "$" in markdown or "\\" in markdown else markdown


def _replaced(found: re.Match[str]) -> str:
    formula = found["display"] or found["bracketed"] or found["inline"]
    if not formula or not _is_formula(formula, found):
        return found[0]
    if _ESCAPED_TWICE.search(found[0]) or found["slashes"] == "\\\\":  # by an export to Markdown
        formula = re.sub(r"\\(\W|_)", r"\1", formula)
    text = re.sub(r"[\\*<~`]", r"\\\g<0>", _plain(formula))
    # With nothing before it, a raised number may be a citation's mark.
    return re.sub(rf"(^|{EXPONENT_BASE})\^(-?\d+(?:,\d+)*)(?!\.\d|\d)", r"\1<sup>\2</sup>", text)


def _is_formula(formula: str, found: re.Match[str]) -> bool:
    """Prices have dollar signs too, and Markdown escapes brackets as LaTeX opens a formula."""
    if re.search(r"\]\(|\[\^?\d+\]", formula):
        return False
    if _SYNTAX.search(formula):
        return True
    after = found.string[found.end() : found.end() + 2]
    if found["bracketed"]:
        is_amount = re.fullmatch(r"(?!\d{4}$)[\d.,]+", formula.strip()) and re.match(r" \w", after)
        return found[0].endswith(")") and bool(is_amount or re.search(r"[=^]", formula))
    return not (_PROSE.search(formula) or re.match(r" ?\d", after))


def _plain(formula: str) -> str:
    text = re.sub(r"(?<=\d)\\[,!] ?(?=\d{3})", "", formula).replace("~", " ")
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", _fraction, text.replace("{,}", ","))
    text = re.sub(r"[{}_]|\^\{?(?=°)", "", _COMMAND.sub(_sign, text))
    return re.sub(r"(?<=[$€£~]) +| +(?=%)", "", re.sub(" +", " ", text)).strip(" ")


def _fraction(found: re.Match[str]) -> str:
    parts = (f"({part})" if re.search(r"[-+]", part) else part for part in found.groups())
    return " " + "/".join(parts)


def _sign(command: re.Match[str]) -> str:
    name = command[1]
    if name in _SPACES:
        return " "
    if _STYLE.fullmatch(name):
        return ""
    sign = _SIGNS.get(name) or html.unescape(f"&{name};")  # HTML has LaTeX's names for most signs and letters
    return sign if len(sign) == 1 else name
