"""How an HTML element is shown, as far as its tag, attributes and simple style rules tell."""

import re
from collections.abc import Mapping
from typing import Literal

_UNSEEN = frozenset(("script", "style", "template", "svg", "iframe", "rt", "rp", "title", "annotation"))
_STRUCK = frozenset(("del", "s", "strike"))
_STRUCK_CLASSES = ("line-through", "strike", "strikethrough", "strike-through")
_RAISING = re.compile(r"vertical-align:super|font-size:0?\.\d+em;position:relative;top:-")
_CLASS_SELECTOR = re.compile(r"(?:span)?\.([\w-]+)")
_FURNITURE_ROLES = frozenset(
    ["navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog"]
)
# site-footer, main_nav, cookie-banner, breadcrumbs; but not has-menu or footnotes
_FURNITURE_NAME = re.compile(
    r"(?i)(?:^|\s)(?:(?:site|main|top|page|global|primary)[-_]?)?(?:nav|navbar|navigation|menu|footer"
    r"|breadcrumbs?|(?:cookie|consent|gdpr)s?(?:[-_]?(?:banner|bar|notice|consent))?)(?:\s|$)"
)

Attributes = Mapping[str, str | None]
Look = Literal["", "unseen", "struck", "raised"]


class Looks:
    def __init__(self, style_sheet: str) -> None:
        """Of the rules, only those for one class are read; word processors export raised text that way."""
        self._classes: dict[str, Look] = dict.fromkeys(_STRUCK_CLASSES, "struck")
        for rule in style_sheet.split("}"):
            selectors, _, style = rule.partition("{")
            if look := _look(style):
                names = (_CLASS_SELECTOR.fullmatch(each.strip()) for each in selectors.split(","))
                self._classes.update({name[1]: look for name in names if name})

    def of(self, tag: str, attributes: Attributes) -> Look:
        style = attributes.get("style") or ""
        if tag in _UNSEEN:
            return "unseen"
        # A hidden block is often a tab that a click shows. A hidden span is a sort key or the like.
        if tag == "span" and ("hidden" in attributes or "display:none" in style.replace(" ", "")):
            return "unseen"
        if tag in _STRUCK:
            return "struck"
        if tag == "sup":
            return "raised"
        named = (self._classes.get(name) for name in (attributes.get("class") or "").split())
        look = (style and _look(style)) or next(filter(None, named), "")
        return "" if look == "raised" and tag not in ("span", "a", "small") else look


def _look(style: str) -> Look:
    style = "".join(style.lower().split())
    if "line-through" in style:
        return "struck"
    return "raised" if _RAISING.search(style) else ""


def is_furniture(tag: str, attributes: Attributes, in_article: bool) -> bool:
    if tag in ("nav", "button", "select", "dialog") or attributes.get("role") in _FURNITURE_ROLES:
        return True
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}"
    return not in_article and (tag == "footer" or (tag != "table" and bool(_FURNITURE_NAME.search(names))))
