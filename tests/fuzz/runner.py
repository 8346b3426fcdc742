"""Sets up a sandboxed window, and runs the fuzzer on a sequence of presets."""

import faulthandler
import itertools
import os
import random
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.scenes import presets
from gui.shell.application import create_window
from gui.widgets.keyboard import KeyboardNavigator
from gui.workspaces.ising.tools import ToolController
from tests.fuzz.faults import FaultRecorder
from tests.fuzz.fuzzer import Fuzzer
from tests.fuzz.sandbox import install_sandbox
from tests.support.driver import start_driver


def iter_preset_names(seed, names=()):
    """Return an endless shuffled sequence that cycles through the kinds, and through each kind's presets.

    Args:
        names: The presets and kinds to include; all if empty. Lessons have the kind "lesson".
    """
    candidates = [(preset.name, preset.kind) for preset in presets.list_presets()]
    candidates += [(name, "lesson") for name in presets.LESSONS]
    if names:
        candidates = [(name, kind) for name, kind in candidates if name in names or kind in names]

    names_by_kind = defaultdict(list)
    for name, kind in random.Random(seed).sample(candidates, len(candidates)):
        names_by_kind[kind].append(name)
    cycles = [itertools.cycle(kind_names) for kind_names in names_by_kind.values()]
    return itertools.chain.from_iterable(zip(*cycles, strict=True))


def run_fuzzer(seed, should_stop, on_visit_finished, actions_per_visit, names=(), first_visit_index=0):
    """Visit presets until `should_stop(fuzzer)` is true, and return the fuzzer.

    This installs process-wide hooks that cannot be removed, so the caller should only report and exit.
    """
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    faults = FaultRecorder()
    for filter_class in (ToolController, KeyboardNavigator):
        faults.wrap_event_filter(filter_class)

    with tempfile.TemporaryDirectory(prefix="spindream-fuzz-") as directory_name, chdir(directory_name):
        directory = Path(directory_name).resolve()
        install_sandbox(directory, faults)
        driver = start_driver(create_window(QApplication([])))
        fuzzer = Fuzzer(driver, faults, directory, seed)
        visits = itertools.islice(enumerate(iter_preset_names(seed, names)), first_visit_index, None)
        try:
            for visit_index, preset_name in visits:
                fuzzer.visit_preset(visit_index, preset_name, actions_per_visit)
                on_visit_finished(fuzzer)
                if should_stop(fuzzer):
                    break
            fuzzer.close_window()
        except TimeoutError as error:
            faults.record_exception(error)
            faulthandler.dump_traceback()
    return fuzzer


def exit_with_fault_summary(fuzzer):
    """Exit with status 1 if there were faults. Like the application, this skips Qt's teardown."""
    for summary, count in fuzzer.faults.counts.items():
        print(f"{count:6} × {summary}")
    sys.stdout.flush()
    os._exit(1 if fuzzer.faults.counts else 0)
