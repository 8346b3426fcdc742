"""The examples of docs/python.md."""

import re
import sys
from pathlib import Path

import pytest

from engine.api import parameters, spindream_module

PAGE = Path(__file__).parents[3] / "docs" / "python.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("index", range(3))
def test_example_runs_and_its_assertions_hold(index, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "spindream", spindream_module)
    monkeypatch.setattr(parameters, "DEFAULT_THREAD_COUNT", 1)  # the other cores run other tests
    exec(compile(EXAMPLES[index], str(PAGE), "exec"), {})
    assert capsys.readouterr().out


def test_page_names_every_public_function_and_estimator():
    text = PAGE.read_text("utf-8")
    assert len(EXAMPLES) == 3
    assert [
        name for name in spindream_module.__all__ if name not in text and not name.endswith("Result")
    ] == []
