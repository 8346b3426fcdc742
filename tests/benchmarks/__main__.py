"""Runs benchmarks: python -m tests.benchmarks NAME[:PART]...

NAME is a module of this package, whose `main` is run. PART is a key of that module's `PARTS`.
docs/validation.md describes what each benchmark measures.
"""

import importlib
import sys
from pathlib import Path

_SUPPORT_MODULES = {"__main__", "common", "feature_inputs", "gui_support"}


def find_benchmark(argument, names):
    name, _, part_name = argument.partition(":")
    if name not in names:
        sys.exit(f"unknown benchmark {name!r}; the choices are {', '.join(names)}")
    module = importlib.import_module(f"tests.benchmarks.{name}")
    if not part_name:
        return module.main
    parts = getattr(module, "PARTS", {})
    if part_name not in parts:
        sys.exit(f"{name} has no part {part_name!r}; its parts are: {', '.join(parts) or 'none'}")
    return parts[part_name]


def main():
    names = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - _SUPPORT_MODULES)
    if len(sys.argv) == 1:
        sys.exit(f"name at least one benchmark: {', '.join(names)}")
    for argument in sys.argv[1:]:
        # Imported only when its turn comes, so that its libraries do not add to an earlier one's memory.
        run_benchmark = find_benchmark(argument, names)
        run_benchmark()


if __name__ == "__main__":
    main()
