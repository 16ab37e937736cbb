"""Citations by author and year, as in "(Varga & Lee, 2024)" and "Varga et al. (2024)"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from polyroute.citations.spellings import AUTHOR_AND_YEAR, MONTH, YEAR
from polyroute.figures.words import UNSPACED

_PAGES = r"(?:[,:] ?(?:(?:pp?|paras?|ch|sec|S)\.? ?|[Tt]able |[Ff]igure )?\d{1,4}(?:[–-]\d{1,4})?)?"
_YEARS = rf"((?:{YEAR})(?:, ?(?:{YEAR})){{0,5}}){_PAGES}"
# "(see Varga et al., 2024, p. 3; Lee 2023)": brackets that hold a year
IN_BRACKETS = re.compile(rf"[(（\[](?=[^()（）\[\]]{{2,400}}?(?:{YEAR}))([^()（）\[\]]{{5,500}})[)）\]]")
_ONE = re.compile(rf"(?:(?:see also|see|e\.g\.|cf\.|[Ss]ource:|vgl\.),? )?([^\d]{{2,120}}?)[,，]? ?{_YEARS}")
# The "(2024, p. 3)" of "Varga and Lee (2024, p. 3)"
AFTER_NAME = re.compile(rf" ?[(（]{_YEARS}[)）]")
_NAME_WORD = re.compile(rf"[{UNSPACED}]+|[^\W\d_{UNSPACED}]{{2,}}")
_BETWEEN_NAMES = "et al and und the of for van von der den de la le du di da"
_PARTICLES = frozenset(_BETWEEN_NAMES.split())
_TIME = re.compile(rf"(?i)(?:{MONTH}|spring|summer|autumn|fall|winter|FY|in|since|from|by|until|est)\b|FY")
_MOST_ALIKE = 50


def cited_in(brackets: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each part of what brackets hold, with the authors and years that it names, if it is a citation."""
    for part in re.split(r"[;；]", brackets):
        found = _ONE.fullmatch(part.strip())
        yield part.strip(), [(found[1], year) for year in years_in(found[2])] if found else []


def is_name(cited: str) -> bool:
    """Whether "Varga, 2024" could name an author, as "March 2024" and "Up from 2024" do not."""
    said = re.findall(r"[^\W\d]+", re.split(r"\d|n\.\s?d", cited)[0])
    return not _TIME.match(cited) and all(word[0].isupper() or word in _PARTICLES for word in said)


def years_in(text: str) -> list[str]:
    return [year.replace(" ", "") for year in re.findall(YEAR, text)]


def name_before(text: str) -> str:
    """The capitalised words that end a text, with the particles among them."""
    said = re.sub(r"['’]s?$", "", text[-120:]).split()
    count = 0
    for word in reversed(said):
        if word[0].islower() and word.rstrip(".") not in _PARTICLES:
            break
        count += 1
    return " ".join(said[len(said) - count :])


def mentions(text: str) -> Iterator[tuple[str, str]]:
    """A name and a year for each thing in a text that may be a citation."""
    for brackets in IN_BRACKETS.findall(text):
        for _, cited in cited_in(brackets):
            yield from ((word, year) for name, year in cited for word in _words(name)[:1])
    for found in AFTER_NAME.finditer(text):
        name = name_before(text[max(found.start() - 120, 0) : found.start()])
        yield from ((word, year) for word in _words(name) for year in years_in(found[1]))


def _words(name: str) -> list[str]:
    found = _NAME_WORD.findall(re.sub(r"等人?$|[和与]", " ", name).casefold())
    return [word for word in found if word not in _PARTICLES]


class Authors:
    """The entries of a bibliography, by their first author and year."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], list[tuple[set[str], Sequence[str]]]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def has_any(self, mentioned: Set[tuple[str, str]]) -> bool:
        return any(key in mentioned for key in self._entries)

    def add(self, entry: str, urls: Sequence[str]) -> None:
        entry = re.sub(r"^[\W\d]+", "", entry)
        head = AUTHOR_AND_YEAR.match(entry)
        names = head[1] if head else re.split(r"[\d\"“]|(?i:https?):", entry[:200])[0]
        years = years_in(head[2] or head[3]) if head else years_in(re.sub(r"(?i)http\S+", "", entry))[:3]
        first = _words(re.split(r"[,，、;&]|(?<=\w\w)\. ", names)[0])[:8]
        short = ["".join(word[0] for word in first), *_words(" ".join(re.findall(r"[(\[]\w+[)\]]", names)))]
        for key in {(word, year) for word in (*first, *short) for year in years}:
            if len(self._entries[key]) < _MOST_ALIKE:
                self._entries[key].append(({*_words(names), *short}, urls))

    def find(self, name: str, year: str, *, in_prose: bool = False) -> list[str] | None:
        """The URLs of the entry that a citation means; None if there is no such entry.

        `in_prose`, other words may stand before the name, as in "As Varga" or "据张三".
        """
        said = _words(name)
        if in_prose and said and re.match(f"[{UNSPACED}]", said[-1]):
            tail = said[-1][-12:]
            found = (self.find(tail[start:], year) for start in range(len(tail) - 1))
            return next((urls for urls in found if urls is not None), None)
        firsts = said if in_prose else said[:1]
        for start, first in enumerate(firsts):
            wanted = set(said[start:])
            alike = [each for each in self._entries.get((first, year), ()) if wanted <= each[0]]
            if alike:  # "Varga" alone means the entry with the fewest other authors
                closest = [min(alike, key=lambda each: len(each[0]))] if "et al" not in name else alike
                return [url for _, urls in closest for url in urls]
        return None
