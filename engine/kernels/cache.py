"""The on-disk cache of compiled kernels: one checksummed file for each signature.

Numba's own cache raises on a corrupted file or a failed write, and executes corrupted machine code. Its index is
also updated without a lock, so two processes can map one signature to the code of another.
"""

import hashlib
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import llvmlite
import numba
from numba import types
from numba.core import serialize
from numba.core.base import BaseContext
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_TOOLCHAIN_VERSIONS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)


class KernelCache(NullCache):
    """The cache interface of a Numba dispatcher.

    Args:
        directory: Where the entries are stored. It must be specific to the kernel's source code.
        kernel_name: The prefix of the entries' file names.
    """

    def __init__(self, directory: Path, kernel_name: str) -> None:
        self._directory = directory
        self._kernel_name = kernel_name

    def load_overload(
        self, signature: Sequence[types.Type], target_context: BaseContext
    ) -> CompileResult | None:
        """Return None for a missing or corrupted entry, which the dispatcher then compiles and saves again."""
        target_context.refresh()
        try:
            contents = self._get_path(signature, target_context).read_bytes()
        except OSError:
            return None
        checksum = contents[:_CHECKSUM_SIZE]
        payload = contents[_CHECKSUM_SIZE:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        try:
            fields = pickle.loads(payload)
        except AttributeError, ImportError:  # the class of a named-tuple argument has moved
            return None
        return CompileResult._rebuild(target_context, *fields)

    def save_overload(self, signature: Sequence[types.Type], result: CompileResult) -> None:
        """Write an entry. The write need not be atomic, because an incomplete file fails its checksum."""
        if result.library.has_dynamic_globals:  # addresses that are valid only in this process
            return
        path = self._get_path(signature, result.target_context)
        payload = serialize.dumps(result._reduce())
        with suppress(OSError):  # the kernel is then compiled again at the next start
            self._directory.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # a corrupted entry may be read-only
            path.write_bytes(hashlib.sha256(payload).digest() + payload)

    def _get_path(self, signature: Sequence[types.Type], target_context: BaseContext) -> Path:
        cpu_description = target_context.codegen().magic_tuple()
        type_names = [str(argument_type) for argument_type in signature]
        key = repr((_TOOLCHAIN_VERSIONS, cpu_description, type_names))
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        return self._directory / f"{self._kernel_name}-{digest}.bin"
