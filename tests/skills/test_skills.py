import json
import re
import sys
import tarfile

import pytest
from support.machine import CHECKOUT, DATA, HERMES, POLYROUTE, TOOLS

from polyroute.skills import frontmatter, locator

CASES = DATA / "frontmatter"
FAULTY_LINES = {
    "2048": 2,
    "blank-line-first": 1,
    "description-list": 3,
    "duplicate-key": 4,
    "empty-file": 1,
    "empty-frontmatter": 2,
    "fence-at-eof": 4,
    "frontmatter-over-4000": 50,
    "latin1": 3,
    "list-frontmatter": 2,
    "missing-description": 2,
    "missing-name": 2,
    "name-with-slash": 2,
    "no-frontmatter": 1,
    "scalar-frontmatter": 2,
    "unquoted-colon": 3,
    "unterminated": 1,
}


@pytest.mark.parametrize("folder", sorted((CASES / "accept").iterdir()), ids=lambda path: path.name)
def test_valid_frontmatter_is_accepted(cli, folder):
    assert cli("skills", "validate", folder, "--json").json["errors"] == 0


@pytest.mark.parametrize("folder", sorted((CASES / "reject").iterdir()), ids=lambda path: path.name)
def test_invalid_frontmatter_is_rejected_with_file_and_line(cli, folder):
    result = cli("skills", "validate", folder, code=1)
    assert f"error: {folder / 'SKILL.md'}:{FAULTY_LINES[folder.name]}: " in result.stdout


def test_a_byte_order_mark_and_crlf_hide_nothing(cli, machine):
    text = b"\xef\xbb\xbf---\r\nname: demo\r\ndescription: Cited research briefs.\r\n---\r\nBody"
    path = machine.write("demo/SKILL.md", text)
    assert frontmatter.validate(path) == []
    skill = frontmatter.parse(text.decode("utf-8-sig"), "demo")
    assert (skill.header.data, skill.body) == (
        {"name": "demo", "description": "Cited research briefs."},
        "Body",
    )


def test_style_faults_are_only_warnings(cli, machine):
    machine.write("x/SKILL.md", f"---\nname: Other\ndescription: {'long ' * 20}\nauthor: me\n---\n")
    result = cli("skills", "validate", "x", "--json").json
    assert (result["errors"], result["warnings"]) == (0, 4)


def test_a_folder_without_skills_is_not_called_valid(cli, machine):
    assert "holds no SKILL.md" in cli("skills", "validate", machine.work, code=2).stderr


def test_shipped_descriptions_fit_the_index_of_hermes(cli):
    skills = cli("skills", "list", "--json").json["skills"]
    assert [skill["name"] for skill in skills] == ["delegation-routing-v2", "polybrain"]
    assert all(len(skill["description"]) <= 57 for skill in skills)
    assert cli("skills", "validate", "--json").json["warnings"] == 0


@pytest.mark.parametrize("name", locator.bundles())
def test_shipped_skills_are_short_and_pass_the_reference_validator(cli, machine, name):
    folder = CHECKOUT / "skills" / name
    machine.run(POLYROUTE.with_name("agentskills"), "validate", folder)
    text = cli("skills", "show", name).stdout
    assert len(text.splitlines()) < 120
    linked = set(re.findall(r"\]\((references/.*?)\)", text))
    assert linked == {f"references/{path.name}" for path in (folder / "references").iterdir()}


def test_the_guard_of_hermes_rates_both_skills_safe(hermes):
    code = (
        "import sys, json, pathlib; from tools.skills_guard import scan_skill;"
        "print(json.dumps([scan_skill(p, 'community').verdict for p in pathlib.Path(sys.argv[1]).iterdir()]))"
    )
    result = hermes.run(HERMES.with_name("python"), "-I", "-c", code, CHECKOUT / "skills")
    assert json.loads(result.stdout) == ["safe", "safe"]


@pytest.mark.slow
def test_the_skills_of_hermes_itself_give_no_errors(cli, machine):
    with tarfile.open(TOOLS / "hermes_agent-0.19.0.tar.gz") as package:
        for member in package:
            if member.name.endswith("/SKILL.md"):
                machine.write(member.name, package.extractfile(member).read())
    result = cli("skills", "validate", machine.work, "--json").json
    assert (len(result["skills"]), result["errors"]) == (177, 0)


def test_a_script_says_what_to_do_when_polyroute_is_gone(machine):
    script = CHECKOUT / "skills" / "polybrain" / "scripts" / "orchestrate.py"
    assert "polyroute setup" in machine.run(sys.executable, "-I", "-S", script, "anything", code=2).stderr
