"""Keeps local folders out of what is sent to others: a path is cut down to its file's name."""

import re
from pathlib import PurePath

from polyroute.brain.findings import Findings
from polyroute.checking.reports.naming import is_web

# /home/ann/deals/ and C:\Users\ann\, but not the slashes of a URL, a date or "12000/12/4"
_ANY_FOLDER = r"(?<![\w:/.)\]~])(?:~/|/(?=[^\W\d])|[A-Za-z]:\\)(?:[\w.@~-]+[/\\])+"


class Folders:
    def __init__(self, findings: Findings) -> None:
        addresses = [*findings.given, *(claim.url for claim in findings.claims)]
        addresses += [gap.subject for gap in findings.gaps if gap.kind == "unread"]
        paths = (PurePath(each) for each in addresses if not is_web(each))
        # Those of the sources are known, and so are found even with spaces in their names.
        known = {str(path.parent) for path in paths if path.is_absolute() and len(path.parts) > 2}
        own = "|".join(rf"{re.escape(each)}[/\\]" for each in sorted(known, key=len, reverse=True)) or "(?!)"
        self._own, self._any = re.compile(own), re.compile(f"{own}|{_ANY_FOLDER}")

    def out_of_prose(self, text: str) -> str:
        """A brief may well be about /etc/hosts, so only the sources' own folders go."""
        return self._own.sub("", text)

    def out_of(self, text: str) -> str:
        """For messages and commands."""
        return self._any.sub("", text)
