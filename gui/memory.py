"""Garbage collection on the GUI thread, and the release of memory to the operating system."""

import ctypes
import gc
import sys
import threading

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

_COLLECTION_INTERVAL_MS = 250
_GENERATION_THRESHOLDS = (20_000, 3, 50)  # compared with `gc.get_count()`
_REFREEZE_BLOCK_COUNT = 100_000  # approximately what the import of one large library allocates

_block_count_at_freeze = 0


def start_collection_timer(window: QWidget) -> None:
    """Run the garbage collector from a timer that `window` owns.

    The caller must disable automatic collection before any other thread starts.
    """
    _freeze_objects()
    timer = QTimer(window, interval=_COLLECTION_INTERVAL_MS)
    timer.timeout.connect(_collect_if_due)
    timer.start()


def release_memory() -> None:
    """Run a full collection, and return free heap pages to the operating system.

    Libraries that were imported late would slow every later collection, so all live objects are frozen again
    after a large growth. That includes the open scene, whose arrays are still freed by reference counting.
    """
    gc.collect()
    # Objects are not counted with `gc.get_objects`, which corrupts a tuple that another thread is building.
    if sys.getallocatedblocks() > _block_count_at_freeze + _REFREEZE_BLOCK_COUNT:
        _freeze_objects()
    threading.Thread(target=trim_heap, name="spindream-trimmer").start()


def trim_heap() -> None:
    """Call glibc's `malloc_trim`. Otherwise each thread's arena retains the free pages between live blocks."""
    if sys.platform != "linux":
        return
    malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    if malloc_trim:
        malloc_trim(0)


def destroy_widget(widget: QWidget) -> None:
    """Schedule the deletion of `widget`, and then clear its Python attributes and those of its descendants.

    Reference cycles among the wrappers would otherwise retain everything that they refer to, such as snapshots.
    """
    descendants = [
        child for child in widget.findChildren(QObject) if type(child).__module__.startswith("gui.")
    ]
    wrappers = [widget, *descendants]

    def clear_attributes() -> None:
        while wrappers:
            vars(wrappers.pop()).clear()

    # Queued, because `destroyed` is emitted before the children are deleted.
    widget.destroyed.connect(lambda: QTimer.singleShot(0, clear_attributes))
    widget.deleteLater()


def _collect_if_due() -> None:
    young_count, middle_count, old_count = gc.get_count()
    young_threshold, middle_threshold, old_threshold = _GENERATION_THRESHOLDS
    if young_count <= young_threshold:
        return
    if old_count >= old_threshold:
        gc.collect(2)
    elif middle_count >= middle_threshold:
        gc.collect(1)
    else:
        gc.collect(0)


def _freeze_objects() -> None:
    global _block_count_at_freeze
    gc.freeze()
    _block_count_at_freeze = sys.getallocatedblocks()
