"""An Office equation on one line, such as `2 1/2`, `√(a+b)` or `∑_(i=1)^n i`."""

import re
from collections.abc import Callable

from polyroute.sources.readers.package import Element, is_on, tag, value

_GAP = "\0"
"""Stands around a structure. It becomes a space where letters or digits would otherwise join."""
_SIGNS = {"den": "/", "sub": "_", "sup": "^", "lim": "_"}
_BETWEEN = {"mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; "}
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}


def equation(element: Element, text_of: Callable[[Element], str]) -> str:
    """`text_of` reads a run."""
    return re.sub(rf"(?<![^\W_]){_GAP}|{_GAP}(?![^\W_])", "", _line(element, text_of)).replace(_GAP, " ")


def _line(element: Element, text_of: Callable[[Element], str]) -> str:
    name = tag(element)
    if name == "r":
        return text_of(element)
    parts = [_line(child, text_of) for child in element if not tag(child).endswith(("Pr", "del", "moveFrom"))]
    text = _BETWEEN.get(name, "").join(parts)
    if name == "d":
        between = _stated(element, "sepChr", "|")
        return _stated(element, "begChr", "(") + between.join(parts) + _stated(element, "endChr", ")")
    if name == "rad":
        degree = "" if len(parts) < 2 or is_on(element.find("{*}radPr/{*}degHide")) else parts[0].strip(_GAP)
        text = _ROOTS[degree] + _one(parts[-1]) if degree in _ROOTS else f"root({degree}, {parts[-1]})"
    elif name == "nary":
        text = _stated(element, "chr", "∫") + text
    elif name == "f" and value(element, "fPr/type") == "noBar":
        text = " over ".join(part.removeprefix("/") for part in parts)
    elif name == "num" or (name in _SIGNS and text):
        return _SIGNS.get(name, "") + _one(text)
    return re.sub(f"{_GAP}+", _GAP, f"{_GAP}{text}{_GAP}")


def _stated(element: Element, name: str, default: str) -> str:
    return default if element.find("{*}*/{*}" + name) is None else value(element, f"*/{name}")


def _one(text: str) -> str:
    """In brackets, unless it is one number or name."""
    text = text.strip(_GAP)
    return text if re.fullmatch(r"[-−]?[\d.,]+|[^\W\d_]+|∞|\([^()]*\)", text) else f"({text})"
