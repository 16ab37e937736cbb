"""The manual's names and tables, against the code."""

import json
import re
import runpy
from typing import get_args

import pytest
from support.machine import CHECKOUT, RELEASES

from polyroute import __version__
from polyroute.checking.claims import ClaimStatus, ClaimVerdict
from polyroute.delegate.outcome import Outcome
from polyroute.routing.decision import Decision
from polyroute.runtimes import RUNNABLE, RUNTIMES
from polyroute.settings.config import flattened

PAGES = [
    *sorted(CHECKOUT.glob("*.md")),
    *sorted(CHECKOUT.glob("docs/*.md")),
    *sorted(CHECKOUT.glob("skills/**/*.md")),
]


def text(page):
    return (CHECKOUT / "docs" / page).read_text("utf-8")


def section(heading):
    return text("reference.md").partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def table(page, header):
    block = re.findall(rf"(?m)^\| {re.escape(header)} \|.*\n.*\n((?:\|.*\n)+)", text(page))[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()]


def words(names):
    return set(re.findall(r"-*[a-z][\w-]*", " ".join(names)))


def codes(markdown):
    return re.findall("`([^`]+)`", markdown.replace("```", "`"))


def test_the_manual_takes_half_an_hour_and_the_changelog_has_this_version():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
    assert sum(len(page.read_text("utf-8").split()) for page in pages) <= 10_000
    assert f"\n## {__version__}\n" in (CHECKOUT / "CHANGELOG.md").read_text("utf-8")


def test_what_derives_from_the_declarations_is_up_to_date():
    for path, content in runpy.run_path(str(CHECKOUT / "scripts" / "derive.py"))["derived"]().items():
        assert path.read_text("utf-8") == content, "run scripts/derive.py"


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_reference_has_every_name_that_a_release_promised(release):
    surface = json.loads((release / "surface.json").read_bytes())
    names = [name for part in surface.values() for each in part.values() for name in each]
    bare = [re.sub(r"^(keyword|\d+) |^required.*|[=:].*", "", name) for name in names]
    assert words([*bare, *surface["functions"]]) - words(codes(text("reference.md"))) == set()


def test_settings_and_their_defaults(cli):
    actual = dict(flattened(cli("config", "show", "--json").json["settings"]))
    listed = re.findall(r"`([a-z_.*]+)`(?: \((\S+)\))?", section("Settings").partition("\n- ")[2])
    patterns = [re.escape(key).replace(r"\*", r"\w+") + r"(\..*)?" for key, _ in listed]
    assert [key for key in actual if not re.fullmatch("|".join(patterns), key)] == []
    for key, default in listed:
        if default:
            assert default == json.dumps(actual[key]).strip('"').removesuffix(".0"), key


def test_runtimes(cli, machine):
    reports = cli("setup", "--dry-run", "--json", *(f"--runtime={name}" for name in RUNTIMES)).json[
        "runtimes"
    ]
    assert [
        [cell.strip("`").replace("~", str(machine.home)) for cell in row]
        for row in table("install.md", "Runtime")
    ] == [
        [each["runtime"], each["home"], each["config"], "yes" if each["runtime"] in RUNNABLE else "no"]
        for each in reports
    ]


def test_profiles(cli):
    assert table("reference.md", "Profile") == [
        [
            f"`{name}`",
            ", ".join(each["toolsets"]),
            each["memory"],
            "yes" if each["memory_provider_tools"] else "no",
        ]
        for name, each in cli("profiles", "--json").json["profiles"].items()
    ]


def test_fields_and_statuses():
    names = {*Decision.__struct_fields__, *Outcome.__struct_fields__}
    assert names | {*get_args(ClaimStatus), *get_args(ClaimVerdict)} <= set(codes(section("JSON")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub("[,`]", "", each.lower()).replace(" ", "-") for each in headings]
