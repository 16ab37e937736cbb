"""Finds the files that a list of sources gives by their names alone, as an exported brief does."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from polyroute.citations.file_names import FileName
from polyroute.citations.sentence import Sentence
from polyroute.sources.fetching.addresses import is_url


class FileFinder:
    def __init__(self, given: Sequence[str], folder: Path | None, target: Callable[[str], str]) -> None:
        """`folder` is the document's, if it has one. `target` says where any other citation leads."""
        self._folder, self._target = folder, target
        self._given: dict[str, list[str]] = defaultdict(list)
        for source in given:
            if not is_url(source):
                self._given[_spelled(Path(source).name)].append(source)
        self._find = cache(self._found)

    def resolved(self, sentence: Sentence) -> Sentence:
        """The same sentence, changed so that each of its citations is an address."""

        def target(cited: str) -> str:
            if not isinstance(cited, FileName):
                return self._target(cited)
            found, hint = self._find(str(cited), cited.readings)
            if hint:
                sentence.unfound = {**sentence.unfound, found: hint}
            return found

        sentence.urls = list(dict.fromkeys(map(target, sentence.urls)))
        sentence.covered_by = list(dict.fromkeys(map(target, sentence.covered_by)))
        return sentence

    def _found(self, name: str, readings: Sequence[str]) -> tuple[str, str]:
        """Where the name leads, and what to tell the user if nothing is there."""
        for reading in readings:
            paths = self._given.get(_spelled(reading), [])
            if len(paths) == 1:
                return paths[0], ""
            if self._folder and os.path.isfile(self._folder / reading):
                return reading, ""
            if paths:
                hint = (
                    f"{len(paths)} of the sources are named {reading}; give only the right one with --source"
                )
                return self._target(reading), hint
        is_path = "/" in name or "\\" in name
        return self._target(name), "" if is_path else f"{name} was not found; give it with --source"


def _spelled(name: str) -> str:
    """macOS may store an accent apart from its letter, and a document joins runs of spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())
