"""What a Word file's styles and lists make of a paragraph or run: headings, list numbers, fonts."""

import re
from collections.abc import Iterator
from itertools import chain

from polyroute.sources.readers.blocks import own
from polyroute.sources.readers.package import Element, attribute, tag, value

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LEVELS = 9


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._definitions = _by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self._inherited: dict[str, dict[str, str]] = {}

    def settings(self, element: Element) -> dict[str, str]:
        """What holds for a paragraph, run or style, with what it inherits. A bare switch is `1`."""
        stated: dict[str, str] = {}
        for each in _properties(element):
            stated[tag(each)] = attribute(each, "val") or "1"
            if tag(each) == "rFonts":
                fonts = {s: attribute(each, f"{s}Theme") or attribute(each, s) for s in ("ascii", "hAnsi")}
                stated |= {script: font for script, font in fonts.items() if font}
        style = stated.get("basedOn") or stated.get("pStyle") or stated.get("rStyle", "")
        if style not in self._inherited:
            self._inherited[style] = {}  # ends a circle of styles
            self._inherited[style] = self.settings(self._styles[style]) if style in self._styles else {}
        return self._inherited[style] | stated

    def heading(self, settings: dict[str, str]) -> int:
        style = settings.get("name") or settings.get("pStyle", "")
        if named := re.fullmatch(r"(?i)heading ?(\d)|title", style):
            return int(named[1] or 1)
        level = settings.get("outlineLvl", "")
        return int(level) + 1 if level.isdecimal() and int(level) < _LEVELS else 0

    def marker(self, settings: dict[str, str]) -> tuple[str, int]:
        """What Word shows before a paragraph, and its depth. Each call counts the paragraph in its list."""
        name = settings.get("numId", "")
        if (instance := self._lists.get(name)) is None:
            return "", 0
        depth = min(int(settings.get("ilvl", 0)), _LEVELS - 1)
        definition = value(instance, "abstractNumId")
        levels = _by(self._definitions.get(definition), "lvl", "ilvl")
        overrides = _by(instance, "lvlOverride", "ilvl")
        levels |= {key: level for key, each in overrides.items() for level in each.iterfind("{*}lvl")}
        level = levels.get(str(depth))
        if level is None or value(level, "numFmt") == "bullet":
            return "-", depth
        counts = self._counts.setdefault(definition, {})
        restart = "" if (name, depth) in self._begun else value(overrides.get(str(depth)), "startOverride")
        self._begun.add((name, depth))
        counts[depth] = int(restart or (counts[depth] + 1 if depth in counts else value(level, "start") or 1))
        for skipped in range(depth):
            counts.setdefault(skipped, int(value(levels.get(str(skipped)), "start") or 1))
        for deeper in range(depth + 1, _LEVELS):
            counts.pop(deeper, None)

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            return _written(counts.get(at, 1), value(levels.get(str(at)), "numFmt"))

        return own(re.sub(r"%(\d)", number, value(level, "lvlText")[:100])).strip(), depth


def _properties(element: Element) -> Iterator[Element]:
    yield from element.iterchildren("{*}name", "{*}basedOn")
    for group in element.iterchildren("{*}pPr", "{*}rPr"):
        yield from chain(group, *group.iterchildren("{*}numPr"))


def _by(parent: Element | None, name: str, key: str) -> dict[str, Element]:
    return {} if parent is None else {attribute(each, key): each for each in parent.iterfind("{*}" + name)}


def _written(number: int, form: str) -> str:
    text = "" if form == "none" else str(number)
    if form.endswith("Letter") and 0 < number < 100:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
