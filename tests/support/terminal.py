"""A real terminal on the scratch machine, to type into and to read."""

from support.machine import needed, wait_for


class Terminal:
    def __init__(self, machine, *command, columns=100, rows=50):
        self._machine, self._tmux = machine, [needed("tmux"), "-S", machine.root / "tmux"]
        self._do("new-session", "-d", "-x", columns, "-y", rows, *command)

    def _do(self, *arguments):
        return self._machine.run(*self._tmux, *arguments, env={"SHELL": "/bin/sh"}).stdout

    def screen(self):
        """With what has scrolled off it."""
        return self._do("capture-pane", "-p", "-S", "-")

    def shows(self, words):
        return wait_for(lambda: words in (screen := self.screen()) and screen)

    def type(self, line):
        self._do("send-keys", "-l", line)
        self.shows(line[-20:])

    def enter(self):
        self._do("send-keys", "Enter")
