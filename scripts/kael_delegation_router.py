#!/usr/bin/env python3
"""`polyroute route --preset kael --json`, under the name that Kael's users know."""

import os
import shutil
import sys

ARGUMENTS = ["route", "--preset", "kael", "--json", *sys.argv[1:]]

if __name__ == "__main__":
    try:
        from polyroute.cli import main
    except ImportError:
        if command := shutil.which("polyroute"):
            os.execv(command, [command, *ARGUMENTS])
        sys.exit("polyroute is not installed. Run scripts/install.sh first.")
    main(ARGUMENTS)
