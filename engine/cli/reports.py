"""Conversion of the API's results to the JSON fields that commands print."""

from dataclasses import fields
from typing import Any

import numpy as np

from engine.core.tasks import Report


def to_report(result: Any, exclude: tuple[str, ...] = ()) -> Report:
    """Return the fields of the dataclass `result`, in order, except those that are None or in `exclude`."""
    report: Report = {}
    for field in fields(result):
        value = getattr(result, field.name)
        if value is not None and field.name not in exclude:
            report[field.name] = value.tolist() if isinstance(value, np.ndarray) else value
    return report
