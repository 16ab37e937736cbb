"""Hermes profiles that share folders by links."""

import os

import pytest


@pytest.mark.skipif(os.name != "posix", reason="it makes symbolic links")
@pytest.mark.parametrize("linked", [["skills", "plugins"], ["skills", "plugins", "config.yaml"]])
@pytest.mark.parametrize("first", [0, 1])
def test_linked_files_stay_until_the_last_profile_that_uses_them_is_uninstalled(cli, machine, linked, first):
    homes = [machine.hermes_home, machine.hermes_home / "profiles" / "work"]
    machine.configure(model="big")
    cli("setup", "--runtime", "hermes")
    homes[1].mkdir(parents=True)
    machine.write(homes[1].with_name("old") / "polyroute" / "manifest.json", "{")
    for name in linked:
        (homes[1] / name).symlink_to(homes[0] / name)
    cli("--hermes-home", homes[1], "setup", "--runtime", "hermes")
    leaving, staying = homes[first], homes[1 - first]
    before = [machine.snapshot(staying / name) for name in ("skills", "plugins")]
    assert "uses it too" in cli("--hermes-home", leaving, "uninstall", "--runtime", "hermes").stdout
    assert [machine.snapshot(staying / name) for name in ("skills", "plugins")] == before
    assert "mcp_servers" in (staying / "config.yaml").read_text()
    assert any("mcp_servers" in each.read_text() for each in leaving.glob("*.yaml")) == (
        "config.yaml" in linked
    )
    cli("--hermes-home", staying, "uninstall", "--runtime", "hermes")
    assert not [*homes[0].glob("skills/**/SKILL.md"), *homes[0].glob("plugins/*/*.py")]
