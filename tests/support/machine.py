"""A scratch machine: a home of its own, an environment built from nothing, and an explicit PATH."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

from polyroute.formats.yaml_file import overlaid

CHECKOUT = Path(__file__).parents[2]
DATA = CHECKOUT / "tests" / "data"
RELEASES = sorted((DATA / "released").iterdir())
STORED_GIT = "dot-git"
"""What a sample has in place of `.git` in a name."""
TOOLS = CHECKOUT / ".tools"
HERMES = Path(os.environ.get("POLYROUTE_TEST_HERMES", TOOLS / "hermes" / "bin" / "hermes"))
POLYROUTE = Path(sys.executable).with_name("polyroute")
_SYSTEM = "bash sh env cat ls rm mkdir sleep touch echo head tail sed grep find wc sort cut tr dirname mv "
_SYSTEM += "chmod mktemp uname id stat od base64 dd setsid nohup awk xargs true false readlink ln git"


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def needed(program, path=os.environ["PATH"]):
    """On the PATH that the tests began with, which a fixture may have replaced."""
    found = shutil.which(program, path=path)
    assert found, f"{program} is missing; scripts/test.sh installs it"
    return found


def restore(machine, sample, folder):
    """Copy what a release stored to this machine."""
    for path in filter(Path.is_file, sample.rglob("*")):
        name = path.relative_to(sample).as_posix().replace(STORED_GIT, ".git")
        machine.write(folder / name, path.read_bytes().replace(b"/sample", bytes(machine.root)))


class Machine:
    def __init__(self, root):
        self.root = root
        self.home, self.bin, self.work = root / "home", root / "bin", root / "work"
        for folder in (self.home, self.bin, self.work, root / "tmp"):
            folder.mkdir(parents=True)
        for name in _SYSTEM.split():
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        self.hermes_home = self.home / ".hermes"
        self.config = self.hermes_home / "config.yaml"
        self.settings_file = self.home / ".config" / "polyroute" / "config.yaml"
        self.command, self.in_process = [POLYROUTE], None
        self._closed_port = socket.socket()
        self._closed_port.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{self._closed_port.getsockname()[1]}"
        self.env = {
            "HOME": str(self.home),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_DATA_HOME": str(self.home / ".local" / "share"),
            "PATH": str(self.bin),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], proxy),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
        }
        if sys.platform == "win32":
            folders = ["LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "USERPROFILE"]
            self.env |= dict.fromkeys(folders, str(self.home)) | {"SYSTEMROOT": os.environ["SYSTEMROOT"]}

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._closed_port.close()

    def processes(self):
        """The live processes that were started on this scratch machine, with their command lines."""
        found = {}
        for process in psutil.process_iter():
            try:
                if process.environ().get("HOME") == str(self.home) and process.pid != os.getpid():
                    found[process] = " ".join(process.cmdline())
            except psutil.Error:
                continue
        return found

    def write(self, path, content):
        path = self.work / path
        path.parent.mkdir(parents=True, exist_ok=True)
        content = yaml.safe_dump(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def script(self, name, source):
        """A stand-in executable on PATH, written in Python."""
        (self.bin / name).unlink(missing_ok=True)
        self.write(self.bin / name, f"#!{sys.executable} -I\n{source}").chmod(0o755)

    def _merge(self, path, data):
        self.write(path, overlaid(yaml.safe_load(path.read_bytes()) if path.exists() else {}, data))

    def settings(self, **data):
        self._merge(self.settings_file, data)

    def configure(self, **data):
        self._merge(self.config, data)

    def with_hermes(self, server):
        (self.bin / "hermes").symlink_to(needed(HERMES))
        if "POLYROUTE_TEST_HERMES" in os.environ:
            # Under pytest, later builds take any ~/.hermes for the user's real one, and refuse it.
            self.hermes_home = self.home / "hermes-home"
            self.config = self.hermes_home / "config.yaml"
            self.env["HERMES_HOME"] = str(self.hermes_home)
        self.configure(
            model={"provider": "custom", "base_url": f"{server.url}/v1", "default": "big"},
            providers={"lab": {"base_url": f"{server.url}/lab/v1", "models": {"small-1": {}, "small-2": {}}}},
            agent={"api_max_retries": 1},
            security={"tirith_enabled": False},
            lsp={"install_strategy": "manual"},  # or its first edit waits for npm's registry
            web={"keyless_fallback": False, "keyless_rescue": False},
            auxiliary={"title_generation": {"enabled": False}},
        )
        return self

    def with_search(self, server):
        self.configure(web={"backend": "searxng"})
        self.write(self.hermes_home / ".env", f"SEARXNG_URL={server.url}\n")
        return self

    def with_codex(self, server):
        (self.bin / "codex").symlink_to(needed(TOOLS / "node" / "node_modules" / ".bin" / "codex"))
        (self.bin / "node").symlink_to(needed("node"))
        config = 'model = "codex-own"\nmodel_provider = "mock"\n\n[analytics]\nenabled = false\n\n'
        config += f'[model_providers.mock]\nname = "mock"\nbase_url = "{server.url}/v1"\n'
        config += "request_max_retries = 0\nstream_max_retries = 0\n"
        self.write(self.home / ".codex" / "config.toml", config)
        return self

    def with_opencode(self, server):
        (self.bin / "opencode").symlink_to(needed(TOOLS / "node" / "node_modules" / ".bin" / "opencode"))
        options = {"baseURL": f"{server.url}/v1", "apiKey": "x"}
        mock = {
            "npm": "@ai-sdk/openai-compatible",
            "options": options,
            "models": {"open-own": {}, "open-2": {}},
        }
        config = json.dumps({"model": "mock/open-own", "provider": {"mock": mock}}, indent=2)
        self.write(self.home / ".config" / "opencode" / "opencode.json", config)
        self.env["OPENCODE_MODELS_PATH"] = str(self.write(self.root / "no-models.json", "{}"))
        # Its JavaScript engine then compiles and collects less, which is a fifth of a short run.
        self.env |= {"BUN_JSC_useFTLJIT": "0", "BUN_JSC_thresholdForOptimizeAfterWarmUp": "30000"}
        self.env |= dict.fromkeys(["BUN_JSC_smallHeapSize", "BUN_JSC_largeHeapSize"], str(10**9))
        return self

    def released_run(self, release, name):
        """The folder of a release's sample run, such as `brain-partial`, once it is on this machine."""
        briefs, others = self.hermes_home / "plans" / "polybrain", self.home / ".local/share/polyroute/runs"
        (sample,) = (release / name).glob("2*")
        folder = (briefs if name.startswith("brain") else others) / sample.name
        restore(self, sample, folder)
        restore(self, release / name / "work", self.work)
        return folder

    def start(self, *argv, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = {**self.env, **(env or {})}
        argv = list(map(str, argv))
        return subprocess.Popen(
            argv, env=environment, cwd=self.work, encoding="utf-8", **{**pipes, **options}
        )

    def run(self, *argv, stdin="", code=0, **options):
        process = self.start(*argv, **options)
        result = Result(argv, None, *process.communicate(stdin, timeout=280))
        result.returncode = process.returncode
        assert "Traceback" not in result.stderr, result.stderr
        assert code is None or result.returncode == code, (
            f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
        return result

    def __call__(self, *arguments, **options):
        if self.in_process:
            return self.in_process(*arguments, **options)
        return self.run(*self.command, *arguments, **options)

    def fan_out(self, code=0, env=None, **tasks):
        """Run one subtask for each name, whose prompt is that name and a full stop. Gives their results."""
        subtasks = [{"description": f"{name}.", **task} for name, task in tasks.items()]
        file = self.write("../task.yaml", {"subtasks": subtasks})
        result = self("run", "--file", file, "--json", code=code, env=env).json
        return dict(zip(tasks, result["children"] or [result], strict=True))

    def plugin(self, name, source):
        self.write(self.hermes_home / "plugins" / name / "__init__.py", source)
        self.write(self.hermes_home / "plugins" / name / "plugin.yaml", {"name": name})
        enabled = yaml.safe_load(self.config.read_bytes()).get("plugins", {}).get("enabled", [])
        self.configure(plugins={"enabled": [*enabled, name]})

    def chat(self, prompt, *options):
        return self.run("hermes", "chat", "-Q", *options, "-q", prompt)

    def snapshot(self, folder=None):
        folder = folder or self.home
        return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
