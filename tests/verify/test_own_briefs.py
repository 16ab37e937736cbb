import pytest
from support import analyst


@pytest.mark.parametrize("name", ["comparison", "financial summary"])
@pytest.mark.scripted
def test_a_brief_passes_in_each_form_in_which_it_is_exported(hermes, server, cli, name):
    hermes.settings(sources={"allow_private_hosts": True})
    case = analyst.CASES[name]
    sources, tasks = case.furnish(hermes, server)
    server.script = case.script(tasks)
    brief = hermes(
        "brain", case.question, "--sources-only", "--json", *(f"--source={each}" for each in sources)
    ).json
    cited = sum(each["kind"] != "analysis" for each in brief["statements"])
    for extension in ("md", "docx", "html"):
        path = (
            hermes.work / "deal room" / f"brief.{extension}"
        )  # an export names its files without their folder
        cli("runs", "export", brief["run_id"], path)
        result = cli("verify", path, "--no-model", "--json").json
        assert result["counts"]["checked"] >= cited, extension
        assert any("is worked out as" in claim["reason"] for claim in result["claims"]), extension
        elsewhere = hermes.work / f"sent.{extension}"
        path.rename(elsewhere)
        assert cli("verify", elsewhere, "--no-model", "--json", code=None).json["counts"]["faults"] == 0
        found = cli("verify", elsewhere, "--no-model", "--json", "--source", path.parent, code=None).json
        assert found["counts"]["could_not_check"] == 0, extension
