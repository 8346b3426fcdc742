"""The process-wide thread pool, and three ways of running work on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from engine.core.tasks import Task, scale_progress
from engine.kernels.scheduler import COUNTER_ARRAY_SIZE, MAX_THREADS

_MAX_DEFAULT_THREAD_COUNT = 4  # a mini-batch of 100 is too little work for more threads

CPU_COUNT = os.process_cpu_count() or 1
DEFAULT_THREAD_COUNT = min(CPU_COUNT, _MAX_DEFAULT_THREAD_COUNT)
INTERACTIVE_THREAD_COUNT = max(1, min(CPU_COUNT - 1, _MAX_DEFAULT_THREAD_COUNT))  # leaves a core for drawing

_executor = ThreadPoolExecutor(CPU_COUNT, "spindream-helper")


def run_parallel_kernel(kernel: Callable[..., None], thread_count: int, *args: object) -> None:
    """Call `kernel(counters, thread_index, thread_count, *args)` on several threads, and wait for all of them.

    The calling thread has index 0. The kernel divides its work with `engine.kernels.scheduler`.
    """
    counters = np.zeros(COUNTER_ARRAY_SIZE, np.int64)
    thread_count = min(thread_count, CPU_COUNT, MAX_THREADS)
    futures = [
        _executor.submit(kernel, counters, thread_index, thread_count, *args)
        for thread_index in range(1, thread_count)
    ]
    kernel(counters, 0, thread_count, *args)
    for future in futures:
        future.result()


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> Iterator[Result]:
    """Map lazily and in order, with at most `thread_count` calls in progress, so that stopping early is cheap.

    `Executor.map(buffersize=n)` submits a call before it waits for the oldest one, and so runs n + 1 at once.
    """
    futures: deque[Future[Result]] = deque()
    for item in items:
        futures.append(_executor.submit(function, item))
        if len(futures) >= thread_count:
            yield futures.popleft().result()
    for future in futures:
        yield future.result()


@contextmanager
def run_concurrently[Result](tasks: list[Task[Result]], worker_count: int) -> Iterator[Task[list[Result]]]:
    """Run `tasks` on up to `worker_count` pool threads while the body of the `with` statement executes.

    Leaving the body stops the threads at their next yield.

    Yields:
        A task that runs the remaining tasks on the calling thread, and returns all results in the order of `tasks`.
    """
    pending_tasks = deque(enumerate(tasks))
    results: dict[int, Result] = {}
    stop_event = threading.Event()

    def run_pending_tasks() -> Task[None]:
        while True:
            try:
                index, task = pending_tasks.popleft()
            except IndexError:  # checking for an empty queue first would race with the other threads
                return
            results[index] = yield from scale_progress(task, index / len(tasks), (index + 1) / len(tasks))

    def run_worker() -> None:
        for _ in run_pending_tasks():
            if stop_event.is_set():
                return

    def collect_results() -> Task[list[Result]]:
        yield from run_pending_tasks()
        for future in futures:
            future.result()
        return [results[index] for index in range(len(tasks))]

    futures = [_executor.submit(run_worker) for _ in range(min(worker_count, CPU_COUNT - 1))]
    try:
        yield collect_results()
    finally:
        stop_event.set()
