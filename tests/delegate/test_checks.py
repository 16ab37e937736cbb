import sys
from pathlib import Path

import pytest

from polyroute.delegate.checks import command_for
from polyroute.errors import PolyrouteError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="its checks are POSIX programs")


@pytest.fixture(autouse=True)
def at_a_persons_terminal(monkeypatch, machine):
    monkeypatch.setattr("os.environ", machine.env)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("true && touch x", "holds `&&`"),
        ("true | tee x", "holds `|`"),
        ("true 2>&1", "holds `2>&1`"),
        ("sh lint.sh\nsh test.sh\n", "holds a second line"),
        ("sh lint.sh -q; sh test.sh", "holds `;`"),
        ("sh lint.sh -q&&sh test.sh", "holds `&&`"),
        ("sh 'lint.sh'|cat", "holds `|`"),
        ("echo $(false)", "holds `[$]"),
        ("true 'unclosed", "cannot be split"),
        ("no-such-program", "not on PATH"),
        ("A=1 true", "not on PATH"),
        (" ", "not on PATH"),
    ],
)
def test_a_check_that_needs_a_shell_is_refused(text, message):
    with pytest.raises(PolyrouteError, match=message.replace("|", r"\|")):
        command_for(text, {}, Path())


def test_quoted_words_stay_words():
    assert command_for("grep 'a && b' \"$(x) y\"", {}, Path()).words == ("grep", "a && b", "$(x) y")
    assert command_for("sh -c 'a\nb' \\\n  \\;\n", {}, Path()).words == ("sh", "-c", "a\nb", ";")


def test_a_script_that_cannot_start_is_refused_unless_the_child_is_to_write_it(machine):
    machine.write("plain.sh", "")
    for name, message in (("./plain.sh", "not executable"), ("./absent.sh", "does not exist")):
        with pytest.raises(PolyrouteError, match=message):
            command_for(name, {}, Path()).refuse_unless_it_can_start(machine.work, "Mend plain.sh")
    assert (
        command_for("./new.sh", {}, Path()).refuse_unless_it_can_start(machine.work, "Write new.sh") is None
    )


def test_a_no_break_space_parts_words():
    assert command_for("tests", {"tests": "true\u00a0-q"}, Path()).words == ("true", "-q")
