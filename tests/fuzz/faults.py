"""Records the exceptions, warnings and log messages of a process that is being fuzzed."""

import faulthandler
import gc
import logging
import sys
import threading
import traceback
import warnings
from collections import Counter, deque

from PySide6.QtCore import qInstallMessageHandler

_WATCHDOG_TIMEOUT_SECONDS = 300
_RECENT_ACTION_COUNT = 12
# The offscreen platform plugin emits these.
_IGNORED_QT_MESSAGES = ("This plugin does not support", "propagateSizeHints")
# A message for the user that contains one of these is a fault. Any other is a valid rejection of bad input.
_FAULT_MESSAGE_MARKERS = ("unexpected error", " failed: ", "not downloaded")


class FaultRecorder(logging.Handler):
    """Counts faults, and prints the first of each kind. Its hooks stay installed until the process ends.

    Attributes:
        counts: The number of occurrences of each fault, by summary.
        recent_actions: Descriptions of the latest actions, which are printed with a fault.
        location: The current visit, which is printed with a fault.
    """

    def __init__(self):
        super().__init__(logging.WARNING)
        self.counts = Counter()
        self.recent_actions = deque(maxlen=_RECENT_ACTION_COUNT)
        self.location = ""

        faulthandler.enable()
        logging.getLogger().addHandler(self)
        sys.excepthook = lambda _type, error, _traceback: self.record_exception(error)
        sys.unraisablehook = self._on_background_exception
        threading.excepthook = self._on_background_exception
        warnings.showwarning = self._on_warning
        qInstallMessageHandler(self._on_qt_message)
        gc.callbacks.append(self._on_garbage_collection)

    def wrap_event_filter(self, filter_class):
        """Record the exceptions of `filter_class.eventFilter`, most of which would crash PySide under QTest."""
        original_filter = filter_class.eventFilter

        def filter_event(*args):
            try:
                return original_filter(*args)
            except Exception as error:
                self.record_exception(error)
                return False

        filter_class.eventFilter = filter_event

    def record(self, summary, details=""):
        self.counts[summary] += 1
        if self.counts[summary] == 1:
            # Copied first, because the main thread may append while another thread reports.
            actions = "".join(f"    {action}\n" for action in list(self.recent_actions))
            print(f"FAULT in {self.location}: {summary}\n{actions}{details}", file=sys.stderr, flush=True)

    def record_exception(self, error):
        summary = type(error).__name__
        if frames := traceback.extract_tb(error.__traceback__):
            summary += f" at {frames[-1].filename}:{frames[-1].lineno}"
        self.record(summary, "".join(traceback.format_exception(error)))

    def on_error_message(self, message):
        if any(marker in message for marker in _FAULT_MESSAGE_MARKERS):
            self.record(message[:200])

    def emit(self, record):
        if record.exc_info:
            self.record_exception(record.exc_info[1])
        else:
            self.record(record.getMessage())

    def _on_background_exception(self, hook_arguments):
        self.record_exception(hook_arguments.exc_value)

    def _on_warning(self, message, _category, file_name, line_number, *_):
        self.record(f"{file_name}:{line_number}: {message}", format_caller_stack())

    def _on_qt_message(self, _severity, _context, message):
        if not any(ignored in message for ignored in _IGNORED_QT_MESSAGES):
            self.record(f"Qt: {message[:60]}", f"{message}\n{format_caller_stack()}")

    def _on_garbage_collection(self, _phase, _info):
        """A collection on another thread would destroy Qt objects there."""
        thread = threading.current_thread()
        if thread is not threading.main_thread():
            self.record(f"garbage collection on {thread.name}", format_caller_stack())


def reset_watchdog():
    """Unless this is called again within the timeout, print every thread's traceback and exit."""
    faulthandler.dump_traceback_later(_WATCHDOG_TIMEOUT_SECONDS, exit=True)


def format_caller_stack():
    """Return the innermost frames, without this function and the hook that called it."""
    return "".join(traceback.format_stack(limit=9)[:-2])
