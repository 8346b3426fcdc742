"""Validation of `ReadOptions`."""

import pytest

from engine.core.errors import InputError
from engine.io.datasets.options import ReadOptions


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"size": (0, 4)}, "--size"),
        ({"size": (129, 128)}, "--size"),
        ({"count": 0}, "--count"),
        ({"crop": (50, 0, 50, 100)}, "--crop"),
        ({"threshold": float("nan")}, "--threshold"),
        ({"white": float("inf")}, "--white"),
        ({"label_column": "2"}, "--label-column"),
    ],
)
def test_invalid_option_is_reported_by_its_flag(options, flag):
    with pytest.raises(InputError, match=f"^{flag} "):
        ReadOptions(**options)
