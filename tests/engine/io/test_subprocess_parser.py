"""On a background thread, a large text is parsed in a subprocess, with the same results and errors."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.io import subprocess_parser
from engine.io.datasets.label_files import read_labels
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.io.graphs.reader import read_graph
from engine.io.subprocess_parser import parse_without_blocking
from engine.scenes.playground.table import read_tabular_dataset

THRESHOLD_BYTES = 10


@pytest.fixture
def call_in_thread(monkeypatch):
    """A function that makes a call on a background thread, where any test file counts as large."""
    monkeypatch.setattr(subprocess_parser, "MIN_SUBPROCESS_BYTES", THRESHOLD_BYTES)
    with ThreadPoolExecutor(max_workers=1) as executor:
        yield lambda function, *arguments: executor.submit(function, *arguments).result()


def get_process_id(data, location):
    return os.getpid()


def terminate_process(data, location):
    os.kill(os.getpid(), signal.SIGTERM)


def test_only_large_input_on_background_thread_uses_subprocess(call_in_thread):
    large_data = bytes(THRESHOLD_BYTES)
    small_data = bytes(THRESHOLD_BYTES - 1)

    assert call_in_thread(parse_without_blocking, get_process_id, large_data, "table.csv") != os.getpid()
    assert call_in_thread(parse_without_blocking, get_process_id, small_data, "table.csv") == os.getpid()
    assert parse_without_blocking(get_process_id, large_data, "table.csv") == os.getpid()


@pytest.mark.parametrize(
    ("read_file", "text"),
    [
        (load_dataset, "label;a;b;c;d\nçà;0;0,5;1;0,25\nné;1;0;0,75;0\n"),
        (read_graph, "source,target,weight\nZoë,Al,2\nAl,Bo,-1\n"),
        (read_tabular_dataset, "x,y,class\n1,2,é\n3,4,b\n5,6,é\n"),
        (partial(read_labels, image_count=2, options=ReadOptions()), "label\nçà\nné\n"),
    ],
    ids=["images", "graph", "playground table", "labels"],
)
def test_subprocess_result_equals_in_process_result(call_in_thread, read_file, text, tmp_path, monkeypatch):
    # The subprocess must not import modules from the working directory.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode("utf-16"))

    actual = call_in_thread(read_file, path)
    expected = read_file(path)

    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected)
    else:
        np.testing.assert_equal(vars(actual), vars(expected))


def test_parse_error_is_raised_in_parent_process(call_in_thread, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("0,0,1,1\n0,1,x,1\n1,1,0,0\n")

    with pytest.raises(InputError, match="line 2, column 3: 'x' is not a number"):
        call_in_thread(load_dataset, path)


def test_terminated_subprocess_raises_input_error(call_in_thread):
    with pytest.raises(InputError, match=r"table\.csv: the parser process was terminated"):
        call_in_thread(parse_without_blocking, terminate_process, bytes(10**6), "table.csv")
