"""`python tests` sets everything up and runs pytest, with any arguments that follow."""

import runpy
import sys
from pathlib import Path

if sys.version_info < (3, 14):
    sys.exit("Spindream needs Python 3.14 or newer, and this is {}.{}.".format(*sys.version_info))

bootstrap = runpy.run_path(str(Path(__file__).resolve().parent.parent / ".ci" / "bootstrap.py"))
bootstrap["run_tests"](sys.argv[1:])
