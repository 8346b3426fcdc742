"""Checks that undoing every edit restores a scene's archive, except for the entries that playback changes."""

import re
import weakref
import zlib
from collections import deque

import numpy as np

# The patterns below match the names of archive members, and of metadata keys joined with dots.
_SPIN_PLAYBACK_STATE = (
    r"state|hot_states|sweeps|cursor|curve|cooled|best.*|scan|scan\..*|swept|trail|loop_plan.*"
)
# By scene kind, the entries that undo never restores.
_ALWAYS_IGNORED = {
    "spins": _SPIN_PLAYBACK_STATE,
    "necker": _SPIN_PLAYBACK_STATE,
    "hopfield": f"{_SPIN_PLAYBACK_STATE}|cue",
    "boltzmann": f"{_SPIN_PLAYBACK_STATE}|position|sums|means",
    "rbm": "frames|completion_.*|chain_steps.*|wanderer_.*|dream_.*|held_.*",
    "deep": "frames|rounds|guess|dream_.*",
    "perceptron": "edited_at",
    "feedforward": "phase",
}
# By scene kind, the entries that playback trains, which undo restores only if the scene has not advanced.
_IGNORED_AFTER_ADVANCING = {
    "boltzmann": "cost|fields|weights|learned|learning_curve|reached",
    "perceptron": "steps|curve|circuit.neurons",
    "feedforward": "epoch|position|updates|best|passed|weights|path|curve|mean|mean_square",
    "landscape": "steps|flocks|search.*|best|moments_.*|track_.*",
}
# Maps the progress counter of an annealing run or a hysteresis sweep to the parameter that it changes.
_SCHEDULED_PARAMETERS = {"cooled": "temperature", "swept": "field"}
# The statistics that are computed when an edit interrupts training.
_FINAL_TRAINING_STATISTICS = "habit_.*|curve_0.*"


class _TrackedUndoStack(deque):
    """Records whether the history has dropped its oldest entry to stay within its capacity."""

    is_truncated = False

    def popleft(self):
        self.is_truncated = True
        return super().popleft()


class UndoChecker:
    """Takes a baseline of a scene before the first edit in its history. Use it only on the worker thread.

    It refers to the scene only weakly: a reference cycle would keep the scene alive, and look like a leak.
    """

    def __init__(self, runner):
        self._runner = weakref.proxy(runner)
        self._baseline = None
        self._was_learning = False
        self._has_advanced = False

        checker = weakref.proxy(self)
        original_apply = weakref.WeakMethod(runner.history.apply)
        original_advance = weakref.WeakMethod(runner.simulation.advance)

        def apply_edit(*args, **kwargs):
            checker._take_baseline_if_history_is_empty()
            original_apply()(*args, **kwargs)

        def advance_simulation(step_count):
            checker._has_advanced = True
            original_advance()(step_count)

        runner.history.apply = apply_edit
        runner.simulation.advance = advance_simulation

    @classmethod
    def get_or_attach(cls, runner):
        if not hasattr(runner, "undo_checker"):
            runner.undo_checker = cls(runner)
        return runner.undo_checker

    @property
    def has_valid_baseline(self):
        """Whether undoing the whole history should return to the baseline."""
        return self._baseline is not None and not self._runner.history._undo_stack.is_truncated

    def find_differences(self):
        """Return the sorted names of the entries that differ from the baseline, and are not ignored."""
        expected = self._baseline
        actual = _summarize_state(self._runner.simulation)
        patterns = self._list_ignored_patterns()
        ignored_name = re.compile(rf"(.*\.)?({'|'.join(patterns)})")
        return sorted(
            name
            for name in expected.keys() | actual.keys()
            if expected.get(name) != actual.get(name) and not ignored_name.fullmatch(name)
        )

    def _take_baseline_if_history_is_empty(self):
        history = self._runner.history
        if history.undo_label:
            return
        self._was_learning = self._runner.simulation.is_learning
        self._baseline = _summarize_state(self._runner.simulation)
        self._has_advanced = False
        history._undo_stack = _TrackedUndoStack()

    def _list_ignored_patterns(self):
        kind = self._runner.simulation.kind
        patterns = []
        if kind in _ALWAYS_IGNORED:
            patterns.append(_ALWAYS_IGNORED[kind])
        if self._was_learning:
            patterns.append(_FINAL_TRAINING_STATISTICS)
        if not self._has_advanced:
            return patterns

        # If learning was off at the baseline, undoing the edit that started it must revert all of it.
        if kind in _IGNORED_AFTER_ADVANCING and self._baseline.get("learning", True):
            patterns.append(_IGNORED_AFTER_ADVANCING[kind])
        defined_keys = {
            name.rpartition(".")[2] for name, value in self._baseline.items() if value is not None
        }
        patterns += [parameter for key, parameter in _SCHEDULED_PARAMETERS.items() if key in defined_keys]
        return patterns


def _summarize_state(simulation):
    """Map each name in the archive to its value, or to a digest if it is an array."""
    archive = simulation.to_archive()
    digests = {name: _hash_array(array) for name, array in archive.arrays.items()}
    return dict(_flatten_table(archive.metadata)) | digests


def _flatten_table(table, prefix=""):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten_table(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _hash_array(array):
    """Return the shape and a checksum. A copy would add to the memory that the fuzz benchmark measures."""
    if array.dtype.kind == "U":  # by value, because undoing a long label leaves a wider dtype
        return array.shape, hash(tuple(array.flat))
    if array.dtype.kind == "f":
        array = array + 0  # converts -0.0 to 0.0
    return array.shape, zlib.crc32(np.ascontiguousarray(array))
