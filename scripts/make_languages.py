"""Writes the table of other languages' number words from Unicode's CLDR: python scripts/make_languages.py"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from babel import Locale
from babel.core import get_cldr_version

from polyroute.figures.words import plain

TABLE = Path(__file__).parents[1] / "src/polyroute/figures/cldr.json"
LANGUAGES = (
    "af am ar bg bn ca cs da de el es et fa fi fil fr gl gu he hi hr hu hy id is it ja ka kk km kn ko lt lv "
    "mk ml mr ms my nb ne nl pa pl pt pt_PT ro ru sk sl sq sr sr_Latn sv ta te th tr uk ur vi zh zh_Hant"
)
CREDIT = (
    "Derived from the Unicode Common Locale Data Repository, version {}, by scripts/make_languages.py. "
    "Copyright (c) Unicode, Inc. Used under the Unicode License v3; see cldr-license.txt."
)


def word(text: str) -> str:
    return plain(text).replace("'", "").strip(" .-").lower()


def scales(locale: Locale) -> Iterator[tuple[str, int]]:
    """Each word with its power of ten: the pattern `00억` for 10^9 gives 8."""
    for length in ("long", "short"):
        for patterns in locale.compact_decimal_formats[length].values():
            for magnitude, pattern in patterns.items():
                if found := re.fullmatch(r"(0+) ?([^\s\d;]+)", plain(pattern.pattern)):
                    name = word(found[2])
                    # Short forms such as `M`, `bi` and `т` are units too.
                    is_clear = length == "long" or (len(name) > 2 and name.isalpha()) or name >= "\u3040"
                    if is_clear and name:
                        yield name, len(magnitude) - len(found[1])


def percent_patterns(locale: Locale) -> Iterator[str]:
    yield from locale._data["unit_patterns"].get("concentr-percent", {}).get("long", {}).values()


def main() -> None:
    powers: dict[str, dict[str, set[int]]] = {mark: defaultdict(set) for mark in ".,"}
    months: dict[str, set[int]] = defaultdict(set)
    percent: dict[str, set[str]] = {"before": set(), "after": set()}
    for locale in map(Locale.parse, LANGUAGES.split()):
        mark = "," if locale.number_symbols["latn"]["decimal"] == "," else "."
        for name, power in scales(locale):
            powers[mark][name].add(power)
        for use in ("format", "stand-alone"):
            for number, name in locale.months[use]["wide"].items():
                months[word(name.removeprefix("de ").removeprefix("d’"))].add(number)
        for pattern in percent_patterns(locale):
            before, slot, after = map(word, pattern.partition("{0}"))
            if slot and bool(before) != bool(after) and "%" not in before + after:
                percent["before" if before else "after"].add(before or after)
    table = {
        "credit": CREDIT.format(get_cldr_version()),
        "point_scales": {name: sorted(each) for name, each in powers["."].items()},
        "comma_scales": {name: sorted(each) for name, each in powers[","].items()},
        "months": {
            n: min(each) for n, each in months.items() if len(each) == 1 and not re.search(r"[\d 月]", n)
        },
        "percent_before": sorted(percent["before"]),
        "percent_after": sorted(percent["after"]),
    }
    lines = (
        f'"{key}": {json.dumps(part, ensure_ascii=False, sort_keys=True)}' for key, part in table.items()
    )
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
