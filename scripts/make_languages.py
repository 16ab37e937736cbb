"""Writes the number words, units and currencies of Unicode's CLDR: python scripts/make_languages.py"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from babel import Locale
from babel.core import get_cldr_version, get_global
from babel.numbers import get_territory_currencies

from polyroute.figures.words import plain

TABLE = Path(__file__).parents[1] / "src/polyroute/figures/lexicon/cldr.json"
LANGUAGES = (
    "af am ar bg bn ca cs da de el es et fa fi fil fr gl gu he hi hr hu hy id is it ja ka kk km kn ko lt lv "
    "mk ml mr ms my nb ne nl pa pl pt pt_PT ro ru sk sl sq sr sr_Latn sv ta te th tr uk ur vi zh zh_Hant"
)
UNIT_LANGUAGES = "en en_GB de fr es it pt nl ru zh ja ko"
SIZES = {
    "length": "kilometer 1e3 meter 1 centimeter 1e-2 millimeter 1e-3 micrometer 1e-6 nanometer 1e-9 "
    "mile 1609.344 yard 0.9144 foot 0.3048 inch 0.0254 nautical-mile 1852 light-year 9.4607e15",
    "area": "square-kilometer 1e6 hectare 1e4 square-meter 1 square-centimeter 1e-4 square-mile 2589988 "
    "acre 4046.856 square-yard 0.836127 square-foot 0.092903 square-inch 0.00064516",
    "volume": "cubic-kilometer 1e12 cubic-meter 1e3 cubic-centimeter 1e-3 cubic-foot 28.3168 megaliter 1e6 "
    "hectoliter 100 liter 1 deciliter 0.1 centiliter 0.01 milliliter 1e-3 gallon 3.78541 quart 0.946353 "
    "pint 0.473176 cup 0.236588 fluid-ounce 0.0295735 tablespoon 0.0147868 teaspoon 0.00492892 "
    "barrel 158.987",
    "mass": "tonne 1e3 kilogram 1 gram 1e-3 milligram 1e-6 microgram 1e-9 pound 0.45359237 ounce 0.0283495 "
    "carat 2e-4",
    "duration": "century 36525 decade 3652.5 year 365.25 month 30.4375 week 7 day 1 hour 0.0416666666667 "
    "minute 0.000694444444444 second 1.15740740741e-5 millisecond 1.15740740741e-8",
    "digital": "petabyte 1e15 terabyte 1e12 gigabyte 1e9 megabyte 1e6 kilobyte 1e3 byte 1 terabit 1.25e11 "
    "gigabit 1.25e8 megabit 1.25e5 kilobit 125",
    "energy": "kilowatt-hour 3.6e6 kilojoule 1e3 joule 1 kilocalorie 4184 foodcalorie 4184",
    "power": "gigawatt 1e9 megawatt 1e6 kilowatt 1e3 watt 1 milliwatt 1e-3 horsepower 745.7",
    "frequency": "gigahertz 1e9 megahertz 1e6 kilohertz 1e3 hertz 1",
    "pressure": "megapascal 1e6 kilopascal 1e3 hectopascal 100 pascal 1 bar 1e5 millibar 100 "
    "millimeter-ofhg 133.322 pound-force-per-square-inch 6894.76",
    "speed": "kilometer-per-hour 1 meter-per-second 3.6 mile-per-hour 1.609344 knot 1.852",
    "concentr": "part-per-1e6 1e-6 part-per-1e9 1e-9",
    "temperature": "celsius 0 fahrenheit 0 kelvin 0",
    "electric": "ampere 0 milliampere 0 volt 0 ohm 0",
}
"""CLDR's units, each with its size among those of its kind; 0 for one that no factor converts."""
WORDS_TOO = "in c d s y w dec ac pt kn ly gold real reals mark marks sol A CD ALL TOP CUP PHP AMD SOS"
"""Names that are more often something else."""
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


def units() -> Iterator[tuple[str, str, float]]:
    """Each name with its measure and size. In other languages a duration's name mostly makes a date."""
    for kind, listed in SIZES.items():
        for unit, size in zip(listed.split()[::2], map(float, listed.split()[1::2]), strict=True):
            for language in UNIT_LANGUAGES.split()[: 2 if kind == "duration" else None]:
                patterns = Locale.parse(language)._data["unit_patterns"][f"{kind}-{unit}"]
                for length in ("long", "short") if language == "en" else ("long",):
                    for pattern in patterns.get(length, {}).values():
                        name = plain(pattern).removeprefix("{0}").strip()
                        is_clear = language.startswith("en") or len(name) > 4 or not name.isascii()
                        if is_clear and "{" not in name and not name.startswith("/"):
                            name = name.lower() if length == "long" else name
                            yield name, kind if size else f"{kind}:{unit}", size or 1


def currencies() -> Iterator[tuple[str, str, float]]:
    """Those in use, by code, sign and name. The last word alone, as `dollars`, may be any of its kind."""
    english = Locale("en")
    territories = get_global("territory_currencies")
    for code in {code for each in territories for code in get_territory_currencies(each)}:
        names = [name.lower() for name in english._data["currency_names_plural"].get(code, {}).values()]
        names += [name.split()[-1] for name in names if len(name.split()) > 1]
        for language in ("zh", "ja", "ko", "ar", "ru", "hi"):
            names += [Locale(language).currencies.get(code, code)] if code in ("USD", "EUR", "JPY") else []
        for name in (code, english.currency_symbols.get(code, code), *names):
            yield plain(name), f"money:{code}", 1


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
    measures: dict[str, dict[str, float]] = defaultdict(dict)
    for name, measure, size in (*units(), *currencies()):
        if name not in WORDS_TOO.split():
            measures[name][measure] = size
    table = {
        "credit": CREDIT.format(get_cldr_version()),
        "point_scales": {name: sorted(each) for name, each in powers["."].items()},
        "comma_scales": {name: sorted(each) for name, each in powers[","].items()},
        "months": {
            n: min(each) for n, each in months.items() if len(each) == 1 and not re.search(r"[\d 月]", n)
        },
        "percent_before": sorted(percent["before"]),
        "percent_after": sorted(percent["after"]),
        "units": measures,
    }
    lines = (
        f'"{key}": {json.dumps(part, ensure_ascii=False, sort_keys=True)}' for key, part in table.items()
    )
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
