#!/bin/sh
# Installs polyroute into an environment of its own, and Hermes into another if this machine has none.
# Then it sets Hermes up. Arguments go to `polyroute setup`; with no --runtime among them, that is hermes.
set -eu
checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}/polyroute
venv=${POLYROUTE_VENV:-$data/venv}
bin=${XDG_BIN_HOME:-$HOME/.local/bin}
python=${PYTHON:-python3}

fail() {
    printf 'error: %s\n  %s\n' "$1" "$2" >&2
    exit 2
}

# install FOLDER PIP-ARGUMENTS...
install() {
    folder=$1
    shift
    "$python" -m venv "$folder" ||
        fail "'$python' could not make an environment in $folder" "On Debian or Ubuntu, install python3-venv."
    (cd "$checkout" && "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@") ||
        fail "pip could not install into $folder" "Mend what it says above, then run this again."
}

hermes_program() {
    "$venv/bin/python" -c '
import sys
from polyroute.machine import Machine
found = Machine.load().executable("hermes")
print(found) if found else sys.exit(1)' 2>/dev/null
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    fail "polyroute needs Python 3.11 or later, and '$python' is not one." "Name one, as in: PYTHON=python3.12 $0"

case " $* " in *" --runtime"*) ;; *) set -- --runtime hermes "$@" ;; esac
case " $* " in
    *" --dry-run "* | *" --help "* | *" -h "*) for_hermes= ;;
    *" --runtime hermes "* | *" --runtime=hermes "*) for_hermes=yes ;;
    *) for_hermes= ;;
esac

echo "Installing polyroute into $venv"
install "$venv" --constraint requirements.lock .
mkdir -p "$bin"
if [ -e "$bin/polyroute" ] && [ "$(readlink "$bin/polyroute")" != "$venv/bin/polyroute" ]; then
    program=$venv/bin/polyroute
    echo "note: $bin/polyroute is another install, and was left alone; this one is $program" >&2
else
    program=$bin/polyroute  # setup records this path, as it will when the user runs it
    ln -sf "$venv/bin/polyroute" "$program"
fi

case ":$PATH:" in *":$bin:"*) on_path= ;; *) on_path="export PATH=\"$bin:\$PATH\"" ;; esac
PATH=$PATH:$bin

if [ -n "$for_hermes" ] && ! hermes_program >/dev/null && ! command -v hermes >/dev/null; then
    for theirs in "$bin/hermes" "${HERMES_HOME:-$HOME/.hermes}/hermes-agent"; do
        if [ -e "$theirs" ] || { [ -L "$theirs" ] && [ "$(readlink "$theirs")" != "$data/hermes/bin/hermes" ]; }; then
            fail "there is a Hermes at $theirs, but no \`hermes\` that runs; it was left alone" \
                "Put it on your PATH, or name it in the setting executables.hermes. Then run this again."
        fi
    done
    "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 14))' ||
        fail "Hermes needs Python 3.11 to 3.13." "Name one, as in: PYTHON=python3.13 $0"
    echo "This machine has no Hermes. Installing it into $data/hermes"
    install "$data/hermes" 'hermes-agent[mcp]'
    ln -sf "$data/hermes/bin/hermes" "$bin/hermes"
fi

if [ -z "$for_hermes" ]; then
    "$program" setup "$@"
    [ -z "$on_path" ] || printf '\nFirst put polyroute on your PATH:\n  %s\n' "$on_path"
    exit 0
fi

report=$("$program" setup "$@")
printf '%s\n\n' "${report%%??Next:*}"

listing=$(COLUMNS=200 "$(hermes_program)" skills list </dev/null 2>&1) || true
rows=$(printf '%s\n' "$listing" | grep -E '(^| )(delegation-routing-v2|polybrain) .*enabled') || true
case "$rows" in
    *delegation-routing-v2*polybrain* | *polybrain*delegation-routing-v2*) ;;
    *) fail "\`hermes skills list\` does not show both skills as enabled" "Run $program doctor." ;;
esac
printf 'Hermes lists both skills:\n%s\n' "$rows"

# doctor lists its faults in the order in which they matter. Web search is the one that can wait.
fault=$("$program" doctor | sed -n '/^FAULT/{/web search/d;N;p;}' | head -n 2)
case "$fault" in
    "") printf '\nAll is set up. To start:\n' && next="hermes -s polybrain" ;;
    *"hermes: model:"*) printf '\nOne thing is left, to choose a model:\n' && next="hermes model" ;;
    *) printf '\nOne thing is left:\n%s\nThen:\n' "$fault" && next="polyroute doctor" ;;
esac
printf '  %s\n' "${on_path:+$on_path && }$next"
