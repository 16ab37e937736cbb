#!/usr/bin/env python3
"""Check this skill's config.yaml and polyroute's own settings."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    launcher = runpy.run_path(str(Path(__file__).absolute().with_name("orchestrate.py")))
    sys.exit(launcher["launch"](["config", "validate", *sys.argv[1:]]))
