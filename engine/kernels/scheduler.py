"""A work-stealing scheduler with which several threads run one kernel, in phases of a few microseconds.

Every thread iterates over the same phases and claims whichever tasks are left. A thread waits only for tasks in
progress, never for another thread to arrive, so a descheduled thread costs little.

The threads share one int64 array of counters. Counter 0 is the number of finished tasks, over all phases.
Counter `task + 1` identifies the last phase in which `task` was claimed.
"""

import os
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic
from numpy.typing import NDArray

from engine.kernels.jit import compile_inline
from engine.kernels.simd import Intrinsic, Values

MAX_THREADS = 16
_MAX_TASKS_PER_PHASE = 256  # the tiles of the largest layer, or MAX_THREADS squared
_COUNTER_STRIDE = 16  # in int64 elements, so that no two counters share a cache line
COUNTER_ARRAY_SIZE = (_MAX_TASKS_PER_PHASE + 1) * _COUNTER_STRIDE

_HAS_SCHED_YIELD = os.name == "posix"
_sched_yield = types.ExternalFunction("sched_yield", types.int32())


def _define_atomic(operation: str) -> Any:
    """Define an intrinsic `f(array, index, operand)` that returns the previous value of `array[index]`.

    Args:
        operation: An operation of LLVM's `atomicrmw`, or "load", which ignores the operand.
    """

    @intrinsic
    def apply(
        typing_context: Context, array: types.Array, index: types.Integer, operand: types.Integer
    ) -> Intrinsic:
        def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
            pointer = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
            if operation == "load":
                return builder.load_atomic(pointer, "acquire", align=8)
            return builder.atomic_rmw(operation, pointer, args[2], "acq_rel")

        return types.int64(array, types.intp, types.int64), emit

    return apply


_atomic_load = _define_atomic("load")
_atomic_add = _define_atomic("add")
_atomic_max = _define_atomic("max")


@compile_inline
def claim_task(
    counters: NDArray[np.int64],
    thread_index: int,
    thread_count: int,
    attempt: int,
    task_count: int,
    earlier_task_count: int,
) -> int:
    """Try to claim a task of the current phase. Return its index, or -1 if another thread has claimed it.

    A thread first tries its own block of tasks, whose data is still in its cache, and then the others in reverse.

    Args:
        attempt: The number of earlier calls by this thread in this phase, which is less than `task_count`.
        task_count: The number of tasks in this phase.
        earlier_task_count: The number of tasks in all earlier phases.
    """
    first_task = thread_index * task_count // thread_count
    block_size = (thread_index + 1) * task_count // thread_count - first_task
    if attempt < block_size:
        task = first_task + attempt
    else:
        task = (first_task + task_count - 1 - (attempt - block_size)) % task_count
    previous_claim = _atomic_max(counters, (task + 1) * _COUNTER_STRIDE, earlier_task_count + 1)
    return task if previous_claim <= earlier_task_count else -1


@compile_inline
def finish_task(counters: NDArray[np.int64], thread_index: int) -> None:
    """Count a task as finished.

    A pool thread then yields its core, because being preempted within a task would stall the other threads.
    """
    _atomic_add(counters, 0, 1)
    if _HAS_SCHED_YIELD and thread_index:
        _sched_yield()


@compile_inline
def wait_for_tasks(counters: NDArray[np.int64], task_count: int) -> None:
    """Spin until `task_count` tasks have finished, over all phases."""
    while _atomic_load(counters, 0, 0) < task_count:
        pass
