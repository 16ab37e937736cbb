"""Setup's files: upgrades, clashes, links, crashes and races."""

import errno
import itertools
import json
import os
import shutil
import sys

import pytest
from support.machine import HERMES, POLYROUTE

from polyroute.install.manifest import digest
from polyroute.runtimes import RUNTIMES
from polyroute.runtimes.hermes.home import default_root

OLD_CONFIG = b"# mine\nmodel: m\n"
SKILL = "---\nname: polybrain\ndescription: Mine.\n---\nTHEIR OWN TEXT\n"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs forks, links, modes, scripts or a pty")


@pytest.fixture
def brain(machine):
    return machine.hermes_home / "skills" / "research" / "polybrain"


def pretend_older_release(machine, path, content):
    """Make a file one that an earlier release wrote."""
    record = machine.hermes_home / "polyroute" / "manifest.json"
    manifest = json.loads(record.read_text())
    manifest["files"][path] = [digest(content)]
    record.write_text(json.dumps(manifest))
    return machine.write(machine.hermes_home / path, content)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_uninstall_leaves_the_home_as_it_was(cli, machine, runtime):
    report = cli("setup", "--runtime", runtime, "--json").json["runtimes"][0]
    touched = [str(machine.home / path) for path, content in machine.snapshot().items() if content]
    assert all(path.startswith(report["home"]) or path == report["config"] for path in touched)
    assert len([path for path in touched if path.endswith("SKILL.md")]) == 2
    cli("uninstall")
    assert machine.snapshot() == {}


def test_setup_says_what_changed_and_what_to_type_next(cli):
    output = cli("setup", "--runtime", "hermes").stdout
    assert all(
        words in output for words in ("created", "+ mcp_servers.polyroute", "Next:", "polyroute doctor")
    )


@posix
def test_with_no_runtime_named_those_on_the_machine_are_set_up(cli, machine):
    assert "no runtime was found" in cli("setup", code=2).stderr
    machine.script("codex", "")
    machine.hermes_home.mkdir()
    assert [each["runtime"] for each in cli("setup", "--json").json["runtimes"]] == ["hermes", "codex"]


def test_the_home_is_the_one_that_hermes_would_use(cli, machine, monkeypatch):
    root = machine.work / "ma maison é"

    def home(named):
        return cli("setup", "--runtime", "hermes", "--json", env={"HERMES_HOME": str(named)}).json[
            "runtimes"
        ][0]["home"]

    assert home(root) == str(root)
    machine.write(root / "active_profile", "work\n")
    assert "'work' does not exist" in cli("setup", env={"HERMES_HOME": str(root)}, code=2).stderr
    (root / "profiles" / "work").mkdir(parents=True)
    assert home(root) == str(root / "profiles" / "work")
    assert home(root / "profiles" / "other") == str(root / "profiles" / "other")
    monkeypatch.setenv("LOCALAPPDATA", str(root))
    assert default_root("win32") == root / "hermes"


def test_an_upgrade_replaces_unedited_files_and_keeps_edited_ones(cli, machine, brain):
    cli("setup", "--runtime", "hermes")
    shipped = (brain / "SKILL.md").read_bytes()
    pretend_older_release(machine, "skills/research/polybrain/SKILL.md", b"older")
    gone = pretend_older_release(machine, "skills/research/polybrain/gone.md", b"older")
    edited = machine.write(brain / "references" / "settings.md", "my notes")
    settings = machine.write(brain / "config.yaml", "models: {verifier: mine}\n")
    assert f"kept {edited}: you edited it" in cli("setup").stdout
    assert ((brain / "SKILL.md").read_bytes(), edited.read_text(), gone.exists()) == (
        shipped,
        "my notes",
        True,
    )

    backups = cli("setup", "--force", "--prune", "--json").json["runtimes"][0]["backups"]
    assert edited.read_text() != "my notes"
    assert not gone.exists()
    assert list(machine.snapshot(machine.root / backups).values()).count(b"my notes") == 1
    assert "skills" not in backups.split("/")

    edited.write_text("again")
    cli("uninstall")
    assert {path for path in brain.rglob("*") if path.is_file()} == {edited, settings}
    cli("setup")
    assert settings.read_text() == "models: {verifier: mine}\n"
    assert (brain / "SKILL.md").read_bytes() == shipped


@pytest.mark.parametrize("place", ["research/polybrain", "mine/renamed"])
def test_someone_elses_skill_of_our_name_is_kept_until_forced(cli, machine, brain, place):
    theirs = machine.hermes_home / "skills" / place
    machine.write(theirs / "SKILL.md", SKILL)
    machine.write(theirs / "config.yaml", "models: {verifier: mine}\n")
    before = machine.snapshot(theirs)
    assert f"kept {theirs}, which is not ours" in cli("setup").stdout
    assert machine.snapshot(theirs) == before
    assert len(list(machine.hermes_home.glob("skills/**/SKILL.md"))) == 2

    cli("setup", "--force")
    assert len(list(machine.hermes_home.glob("skills/**/SKILL.md"))) == 2
    assert "THEIR OWN TEXT" not in (brain / "SKILL.md").read_text()
    assert (brain / "config.yaml").read_text() == "models: {verifier: mine}\n"
    assert SKILL.encode() in machine.snapshot(machine.hermes_home / "polyroute" / "backups").values()


def test_their_skill_still_loads_in_hermes(hermes, cli, brain):
    hermes.write(brain / "SKILL.md", SKILL)
    cli("setup")
    # What `hermes chat -s polybrain` puts into its system prompt.
    code = "from agent import skill_commands as s; print(s.build_preloaded_skills_prompt(['polybrain'])[0])"
    assert "THEIR OWN TEXT" in hermes.run(HERMES.with_name("python"), "-I", "-c", code).stdout


def test_hermes_gets_its_plugin_though_it_reads_another_runtimes_skills(cli, machine):
    machine.configure(skills={"external_dirs": [str(machine.home / ".claude" / "skills")]})
    cli("setup", "--runtime", "hermes", "--runtime", "claude")
    assert not (machine.hermes_home / "skills").exists()
    assert (machine.hermes_home / "plugins" / "polyroute" / "__init__.py").exists()


def test_a_home_that_names_its_own_skills_as_external_gets_them(cli, machine, brain):
    machine.configure(skills={"external_dirs": [str(machine.hermes_home / "skills")]})
    cli("setup", "--runtime", "hermes")
    assert (brain / "SKILL.md").exists()
    assert "ok    hermes: polybrain: valid" in cli("doctor", code=None).stdout


@posix
def test_skills_that_are_also_read_through_a_link_outlast_a_second_setup(cli, machine):
    own = machine.home / ".config" / "opencode" / "skills"
    own.mkdir(parents=True)
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude" / "skills").symlink_to(own)
    for _ in range(2):
        cli("setup", "--runtime", "opencode")
        assert (own / "polybrain" / "SKILL.md").exists()


def test_opencode_gets_no_second_copy_of_claudes_skills(cli, machine):
    own = machine.home / ".config" / "opencode" / "skills"
    cli("setup", "--runtime", "opencode")
    before = machine.snapshot(own)
    assert "setup --runtime opencode" in cli("setup", "--runtime", "claude").stdout
    assert machine.snapshot(own) == before
    assert "already reads" in cli("setup", "--runtime", "opencode").stdout
    assert not own.exists()


def test_no_plugin(cli, machine):
    cli("setup", "--runtime", "hermes", "--no-plugin")
    assert not (machine.hermes_home / "plugins").exists()
    assert "plugins" not in machine.config.read_text()


@posix
def test_a_linked_private_config_stays_linked_and_private(cli, machine):
    real = machine.write(machine.home / "dotfiles" / "hermes.yaml", OLD_CONFIG)
    real.chmod(0o640)
    machine.hermes_home.mkdir()
    machine.config.symlink_to("../dotfiles/hermes.yaml")
    cli("setup")
    assert machine.config.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert b"polyroute" in real.read_bytes()
    cli("uninstall")
    assert (machine.config.is_symlink(), real.read_bytes()) == (True, OLD_CONFIG)


@posix
def test_a_moved_executable_is_repaired_by_a_rerun(cli, machine):
    machine.write(machine.config, OLD_CONFIG)
    cli("setup")
    moved = shutil.copy(POLYROUTE, machine.bin)
    machine.run(moved, "setup")
    assert moved in machine.config.read_text()
    assert json.loads((machine.hermes_home / "polyroute" / "manifest.json").read_text())["command"] == [moved]
    cli("uninstall")
    assert machine.config.read_bytes() == OLD_CONFIG


def test_a_throwaway_cache_gets_a_warning(cli, monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/home/someone/.cache/uv/archive-v0/abc")
    assert "throwaway cache" in cli("setup", "--runtime", "hermes").stderr


@pytest.mark.parametrize(
    ("content", "message"), [("{", "damaged"), ('{"format_version": 2}', "newer polyroute")]
)
def test_an_unreadable_manifest_is_not_taken_for_none(cli, machine, content, message):
    machine.write(machine.hermes_home / "polyroute" / "manifest.json", content)
    assert message in cli("uninstall", code=2).stderr


def is_a_change(event, details):
    """Whether that audit event alters the home. A kill at any other would only repeat a state."""
    if event not in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "open"):
        return False
    if ".hermes" not in (path := str(details[0])):
        return False
    if event == "os.mkdir":
        return not os.path.exists(path) and os.path.exists(os.path.dirname(path))
    if event in ("os.remove", "os.rmdir"):
        return os.path.lexists(path)
    return event == "os.rename" or details[1] == "x"


def killed_at_write(cli, number, *arguments):
    """Run a command in a fork that dies, with no clean-up, at its n-th change of the disk."""
    if (pid := os.fork()) == 0:
        changes = itertools.count()

        def die(event, details):
            if is_a_change(event, details) and next(changes) == number:
                os._exit(9)

        sys.addaudithook(die)
        try:
            cli(*arguments)
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("step", [13, pytest.param(1, marks=pytest.mark.slow)], ids=["some", "each"])
@pytest.mark.parametrize("command", ["setup", "uninstall"])
def test_killed_at_each_write_a_rerun_finishes_the_job(cli, machine, command, step):
    machine.write(machine.config, OLD_CONFIG)
    clean = machine.snapshot()
    cli("setup")
    installed, new_config = machine.snapshot(), machine.config.read_bytes()
    for number in itertools.count(step=step):
        cli("uninstall" if command == "setup" else "setup")
        if not killed_at_write(cli, number, command, "--runtime", "hermes"):
            break
        assert machine.config.read_bytes() in (OLD_CONFIG, new_config)
        cli(command, "--runtime", "hermes")
        assert machine.snapshot() == (installed if command == "setup" else clean), number
    assert number > 13


def test_on_a_full_disk_nothing_is_half_written_and_a_rerun_finishes(cli, machine, monkeypatch):
    machine.write(machine.config, OLD_CONFIG)
    cli("setup")
    installed = machine.snapshot()
    for fails_at in range(15):
        cli("uninstall")
        writes = itertools.count()

        def fsync(descriptor, writes=writes, fails_at=fails_at):
            if next(writes) == fails_at:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            assert "No space left" in cli("setup", code=1).stderr
        assert machine.config.read_bytes() == OLD_CONFIG
        cli("setup")
        assert machine.snapshot() == installed


@posix
def test_a_read_only_home_is_left_as_it_is(cli, machine):
    machine.write(machine.config, OLD_CONFIG)
    before = machine.snapshot()
    machine.hermes_home.chmod(0o555)
    # Root ignores permissions unless it gives up that capability.
    as_user = [shutil.which("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = machine.run(*as_user, POLYROUTE, "setup", code=2)
    assert "read-only" in result.stderr
    assert machine.snapshot() == before
    assert "+ mcp_servers.polyroute" in machine.run(*as_user, POLYROUTE, "setup", "--dry-run").stdout
    machine.hermes_home.chmod(0o755)
    cli("setup")
    assert b"polyroute" in machine.config.read_bytes()


def test_eight_at_once_give_one_install(cli, machine):
    machine.write(machine.config, OLD_CONFIG)
    cli("setup")
    installed = machine.snapshot()
    cli("uninstall")
    for process in [machine.start(POLYROUTE, "setup") for _ in range(8)]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert machine.snapshot() == installed


def test_a_config_that_changes_meanwhile_loses_nothing(cli, machine, monkeypatch):
    machine.write(machine.config, OLD_CONFIG)
    writes = itertools.count()
    monkeypatch.setattr(
        os, "fsync", lambda _: next(writes) == 3 and machine.config.write_bytes(OLD_CONFIG + b"new: 1\n")
    )
    cli("setup")
    assert b"new: 1" in machine.config.read_bytes()
    cli("uninstall")
    assert machine.config.read_bytes() == OLD_CONFIG + b"new: 1\n"


@posix
def test_colour_is_for_terminals_that_want_it(machine):
    command = ("setup", "--runtime", "codex", "--dry-run")
    for env, coloured in [({}, True), ({"NO_COLOR": "1"}, False)]:
        screen, terminal = os.openpty()
        machine.start(POLYROUTE, *command, stdout=terminal, env=env).communicate()
        assert (b"\x1b[" in os.read(screen, 100_000)) == coloured
    assert "\x1b" not in machine(*command).stdout
