"""Decorators that compile kernels with Numba, and the location of their cached machine code."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs

from engine.kernels.cache import KernelCache

_CACHE_ROOT = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("spindream"))

# Kernel modules must import each other in this form. A relative import would leave stale machine code.
_KERNEL_IMPORT_PATTERN = re.compile(r"^from engine\.kernels\.(\w+)", re.MULTILINE)

# Without Numba's runtime (NRT), passing an array to a helper needs no reference counting.
_JIT_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _hash_source(module_name: str) -> str:
    """Hash the source of a kernel module and of the kernel modules that it imports, transitively."""
    source = Path(__file__).with_name(f"{module_name}.py").read_text("utf-8")
    dependency_hashes = [_hash_source(name) for name in _KERNEL_IMPORT_PATTERN.findall(source)]
    return hashlib.sha256("".join([source, *dependency_hashes]).encode()).hexdigest()[:16]


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point that Python calls. It releases the GIL, and its machine code is cached on disk."""
    dispatcher = numba.njit(**_JIT_OPTIONS)(function)
    module_name = function.__module__.rpartition(".")[2]
    dispatcher._cache = KernelCache(_CACHE_ROOT / _hash_source(module_name), function.__qualname__)
    return dispatcher


def compile_helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only other compiled functions can call."""
    return numba.njit(no_cpython_wrapper=True, **_JIT_OPTIONS)(function)


def compile_inline(function: Callable[..., Any]) -> Any:
    """Compile a helper that is always inlined, so that its vectors stay in registers."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_JIT_OPTIONS)(function)
