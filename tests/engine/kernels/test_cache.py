import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from engine.kernels import jit

pytestmark = pytest.mark.filterwarnings("error")


def multiply_first_by_two(values):
    return 2 * values[0]


@pytest.fixture
def cache_root(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_CACHE_ROOT", tmp_path / "cache")
    monkeypatch.setattr(jit, "_hash_source", lambda module_name: "original")
    return tmp_path / "cache"


def run_kernel(dtype=np.int64, dispatcher=None):
    """Return "loaded" or "compiled". A new dispatcher has nothing in memory, like a new process."""
    dispatcher = dispatcher or jit.compile_kernel(multiply_first_by_two)
    assert dispatcher(np.array([21], dtype)) == 42
    return "loaded" if dispatcher.stats.cache_hits else "compiled"


def flip_one_bit(contents):
    index = len(contents) // 4
    return contents[:index] + bytes([contents[index] ^ 1]) + contents[index + 1 :]


def test_each_signature_has_its_own_entry(cache_root):
    assert [run_kernel(np.int64), run_kernel(np.float32)] == ["compiled", "compiled"]
    assert [run_kernel(np.float32), run_kernel(np.int64)] == ["loaded", "loaded"]


def test_changed_source_is_recompiled(cache_root, monkeypatch):
    run_kernel()
    monkeypatch.setattr(jit, "_hash_source", lambda module_name: "changed")
    assert run_kernel() == "compiled"


@pytest.mark.parametrize(
    "corrupt",
    [
        pytest.param(lambda contents: b"", id="empty"),
        pytest.param(lambda contents: contents[: len(contents) // 2], id="truncated"),
        pytest.param(lambda contents: bytes(len(contents)), id="zeroed"),
        pytest.param(lambda contents: np.random.default_rng(0).bytes(len(contents)), id="garbage"),
        pytest.param(flip_one_bit, id="bit-flip"),
    ],
)
def test_corrupted_entry_is_recompiled_and_repaired(cache_root, corrupt):
    run_kernel()
    [entry] = cache_root.glob("*/*")
    entry.write_bytes(corrupt(entry.read_bytes()))
    entry.chmod(0o444)
    assert [run_kernel(), run_kernel()] == ["compiled", "loaded"]


def test_cache_root_that_is_a_file_is_left_unchanged(cache_root):
    cache_root.write_text("notes")
    assert [run_kernel(), run_kernel()] == ["compiled", "compiled"]
    assert cache_root.read_text() == "notes"


def test_entry_that_is_a_directory_is_a_cache_miss(cache_root):
    run_kernel()
    [entry] = cache_root.glob("*/*")
    entry.unlink()
    entry.mkdir()
    assert run_kernel() == "compiled"


def test_directory_deleted_after_import_is_created_again(cache_root):
    run_kernel()
    dispatcher = jit.compile_kernel(multiply_first_by_two)
    shutil.rmtree(cache_root)
    assert [run_kernel(dispatcher=dispatcher), run_kernel()] == ["compiled", "loaded"]


def test_read_only_cache_is_still_read(cache_root, monkeypatch):
    def raise_permission_error(path, *args, **kwargs):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))

    run_kernel(np.int64)
    for method_name in ("mkdir", "unlink", "write_bytes"):  # permission bits do not restrict root
        monkeypatch.setattr(Path, method_name, raise_permission_error)
    assert run_kernel(np.int64) == "loaded"
    assert [run_kernel(np.float32), run_kernel(np.float32)] == ["compiled", "compiled"]


def test_entry_truncated_by_a_full_disk_is_repaired(cache_root, monkeypatch):
    write_bytes = Path.write_bytes

    def write_until_full(path, contents):
        write_bytes(path, contents[:1000])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        assert run_kernel() == "compiled"
    assert [run_kernel(), run_kernel()] == ["compiled", "loaded"]
