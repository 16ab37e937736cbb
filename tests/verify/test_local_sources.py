import pytest

FERRY = "The ferry carried 8,400 passengers in May."
NAMED = f"{FERRY[:-1]} [1].\n\n## Sources\n\n1. Log (P&L, May (final).txt), retrieved 2026-01-05\n"


def claims(cli, document, *flags, code):
    return cli("verify", document, "--no-model", "--json", *flags, code=code).json["claims"]


def test_an_earlier_report_in_a_folder_is_no_source(cli, machine):
    machine.write("dir/data.txt", FERRY)
    memo = machine.write("dir/memo.md", FERRY.replace("8,400", "9,900"))
    claims(cli, memo, "--source", memo.parent, "--report", memo.parent / "checked.html", code=1)
    assert claims(cli, memo, "--source", memo.parent, code=1)[0]["status"] == "number_mismatch"


def test_a_named_file_is_found_among_the_sources_or_beside_the_document(cli, machine):
    data = machine.write("data/2026/P&L, May (final).txt", FERRY)
    for source in (data, data.parent.parent):
        (claim,) = claims(cli, machine.write("sent/brief.md", NAMED), "--source", source, code=0)
        assert claim["url"] == str(data.resolve())
    assert claims(cli, machine.write("data/2026/brief.md", NAMED), code=0)[0]["status"] == "unjudged"


def test_two_sources_of_one_name_are_not_guessed_between(cli, machine):
    paths = [machine.write(f"data/{year}/P&L, May (final).txt", FERRY) for year in (2025, 2026)]
    (claim,) = claims(cli, machine.write("brief.md", NAMED), "--source", paths[0].parent.parent, code=3)
    assert "2 of the sources are named" in claim["reason"]


def test_a_missing_name_is_no_dead_link_but_a_missing_link_is(cli, machine):
    machine.write("log.txt", FERRY)
    text = "It grew [1]. It [fell](<Q3 log.txt>).\n\n## Sources\n\n1. Q3 log.txt"
    named, linked = claims(cli, machine.write("brief.md", text), code=1)
    assert named["status"] == "unreachable"
    assert named["reason"] == "Q3 log.txt was not found; give it with --source"
    assert linked["status"] == "not_found"


@pytest.mark.parametrize("other", ["crew list.xlsx", "An interview"])
def test_a_sentence_is_not_faulted_on_half_of_its_sources(cli, machine, other):
    machine.write("log.txt", FERRY)
    text = f"The ferry carried 8,400 passengers with 14 crew [1][2].\n\n## Sources\n\n1. log.txt\n2. {other}"
    assert {each["status"] for each in claims(cli, machine.write("b.md", text), code=3)} == {"unreachable"}
