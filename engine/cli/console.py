"""A command's terminal output: the progress bar and the report."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from engine.core.tasks import Report

_MAX_LISTED_VALUES = 12


@contextmanager
def open_progress_bar() -> Iterator[Callable[[float], object]]:
    """Yield a callback that takes the fraction done."""
    from tqdm import tqdm

    bar_format = "{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    with tqdm(total=1.0, delay=1, leave=False, disable=None, bar_format=bar_format) as bar:
        yield lambda fraction: bar.update(min(fraction, 1.0) - bar.n)


def log_message(message: str) -> None:
    print(message, file=sys.stderr)


def print_report(report: Report, as_json: bool) -> None:
    if warning := report.get("warning"):
        log_message(f"warning: {warning}")
    if as_json:
        print(json.dumps(report))
    elif "presets" in report:
        print("\n".join("{name:26} {kind:12} {title}".format(**preset) for preset in report["presets"]))
    else:
        for key, value in report.items():
            if key != "warning":
                print(f"{key:23} {_format_value(value)}")


def _format_value(value: Any) -> str:
    if not isinstance(value, list):
        return f"{value:.9g}" if isinstance(value, float) else str(value)
    if value and isinstance(value[0], str):
        return f"\n{'':24}".join(value)
    text = " ".join(
        f"{item:.6g}" if isinstance(item, float) else str(item) for item in value[:_MAX_LISTED_VALUES]
    )
    if len(value) > _MAX_LISTED_VALUES:
        text += f" … ({len(value):,} in all; --json lists them)"
    return text
