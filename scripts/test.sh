#!/usr/bin/env bash
# Installs what the tests need, then runs ruff, mypy, import-linter and pytest.
#   scripts/test.sh [--fast] [pytest arguments]
# --fast leaves out the real runtimes, the browser and the package builds.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
tools=$PWD/.tools
case $OSTYPE in msys* | cygwin*) bin=.venv/Scripts ;; *) bin=.venv/bin ;; esac
fast=
if [ "${1:-}" = --fast ]; then
    fast=1
    shift
    set -- -m "not slow and not hermes" "$@"
fi

# once NAME STAMP COMMAND...: run COMMAND unless it has already succeeded for this stamp.
once() {
    local file=$tools/$1.stamp stamp=$2
    shift 2
    [ "$(cat "$file" 2>/dev/null)" = "$stamp" ] && return
    "$@"
    mkdir -p "$tools"
    printf '%s' "$stamp" >"$file"
}

install_python_packages() {
    "${PYTHON:-python3}" -m venv .venv
    $bin/python -m pip install --quiet --constraint requirements.lock uv
    $bin/uv pip install --quiet --python .venv --compile-bytecode --requirement requirements.lock
    $bin/uv pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
}

install_system_programs() {
    local missing=() sudo=
    command -v tmux >/dev/null || missing+=(tmux)
    command -v git >/dev/null || missing+=(git)
    command -v git-crypt >/dev/null || missing+=(git-crypt)
    command -v npm >/dev/null || missing+=(npm)
    command -v chromium >/dev/null || missing+=(chromium)
    [ ${#missing[@]} = 0 ] && return
    [ "$(id -u)" = 0 ] || sudo=sudo
    if command -v apt-get >/dev/null; then
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
    else
        echo "error: the tests need ${missing[*]}. Install them with your package manager, or use --fast." >&2
        exit 2
    fi
}

# Hermes gets an environment of its own, as its users have it. Its source package has real skills.
install_hermes() {
    $bin/uv venv --quiet --clear --python $bin/python "$tools/hermes"
    $bin/uv pip install --quiet --python "$tools/hermes" --compile-bytecode "hermes-agent[mcp,anthropic]==$1"
    $bin/python -m pip download --quiet --no-deps --no-binary hermes-agent --dest "$tools" "hermes-agent==$1"
}

# OpenCode's install step starts OpenCode, so it gets a scratch home; npm keeps its own settings.
install_node_runtimes() {
    local config cache
    config=$(npm config get userconfig)
    cache=$(npm config get cache)
    mkdir -p "$tools/npm-home"
    env -u XDG_CONFIG_HOME -u XDG_DATA_HOME -u XDG_CACHE_HOME -u XDG_STATE_HOME \
        HOME="$tools/npm-home" TMPDIR="$tools/npm-home" \
        npm install --silent --userconfig "$config" --cache "$cache" --prefix "$tools/node" --save-exact "$@"
}

[ -x $bin/polyroute ] || rm -f "$tools/python.stamp"
once python "$(cksum pyproject.toml requirements.lock) $PWD" install_python_packages
if [ -z "$fast" ]; then
    install_system_programs
    once hermes "0.19.0 mcp anthropic $PWD" install_hermes 0.19.0
    runtimes=(@openai/codex@0.177.3 opencode-ai@1.19.5)
    once node "${runtimes[*]}" install_node_runtimes "${runtimes[@]}"
fi

$bin/ruff check .
$bin/ruff format --check .
$bin/mypy
$bin/lint-imports

# The tests point every proxy variable at a closed port. Where it can, this cuts the network off as well,
# and keeps their scratch homes in memory, which is quicker.
isolated=()
scratch=$(mktemp -d /tmp/tXXX)  # short, since the path of a socket in it has a limit
trap 'rmdir "$scratch"' EXIT
isolate='ip link set lo up && mount -t tmpfs none "$0" && TMPDIR=$0 exec "$@"'
if unshare --net --mount sh -c "$isolate" "$scratch" true 2>/dev/null; then
    isolated=(unshare --net --mount sh -c "$isolate" "$scratch")
fi
${isolated[@]+"${isolated[@]}"} $bin/python -m pytest --numprocesses 3 --dist worksteal "$@"
