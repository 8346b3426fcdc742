import json
from pathlib import Path

import pytest

from tests.golden.commands import COMMAND_LINES, run_command_line

EXPECTED_RESULTS = json.loads(Path(__file__).with_name("results.json").read_text("utf-8"))


def assert_contains(actual, expected, location):
    """New keys are allowed. The tolerance is for float32 sums, whose rounding depends on the processor."""
    if isinstance(expected, dict):
        assert actual.keys() >= expected.keys(), location
        for key, value in expected.items():
            assert_contains(actual[key], value, f"{location}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), location
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, f"{location}[{index}]")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-3, abs=1e-4), location
    else:
        assert actual == expected, location


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_seeded_command_matches_golden_result(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_contains(run_command_line(line), EXPECTED_RESULTS[line], "result")
