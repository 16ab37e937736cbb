#!/bin/sh
# Installs polyroute into an environment of its own, then sets Hermes up.
# Arguments go to `polyroute setup`; with no --runtime among them, it sets up hermes.
set -eu
checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
venv=${POLYROUTE_VENV:-${XDG_DATA_HOME:-$HOME/.local/share}/polyroute/venv}
bin=${XDG_BIN_HOME:-$HOME/.local/bin}
python=${PYTHON:-python3}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "error: polyroute needs Python 3.11 or later, and '$python' is not one." >&2
    echo "  Name one, as in: PYTHON=python3.12 $0" >&2
    exit 2
fi

echo "Installing polyroute into $venv"
"$python" -m venv "$venv"
(cd "$checkout" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --constraint requirements.lock .)

mkdir -p "$bin"
if [ -e "$bin/polyroute" ] && [ "$(readlink "$bin/polyroute")" != "$venv/bin/polyroute" ]; then
    echo "note: $bin/polyroute is another install, and was left alone; this one is $venv/bin/polyroute" >&2
else
    ln -sf "$venv/bin/polyroute" "$bin/polyroute"
fi

case " $* " in
    *" --runtime"*) "$venv/bin/polyroute" setup "$@" ;;
    *) "$venv/bin/polyroute" setup --runtime hermes "$@" ;;
esac

case ":$PATH:" in
    *":$bin:"*) ;;
    *) printf '\nFirst put polyroute on your PATH:\n  export PATH="%s:$PATH"\n' "$bin" ;;
esac
