#!/usr/bin/env python3
"""orchestrate.py, but one task at a time, and with every prompt and reply on stderr."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    launcher = runpy.run_path(str(Path(__file__).absolute().with_name("orchestrate.py")))
    sys.exit(launcher["brain"]("--debug"))
