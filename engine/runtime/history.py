"""The undo and redo stacks of one scene."""

from collections import deque
from dataclasses import dataclass, field

from engine.runtime.edits import Edit

DEFAULT_CAPACITY_BYTES = 512 * 2**20


@dataclass
class _Entry[State]:
    """One step of Undo or Redo. Its edits are applied from last to first."""

    label: str
    marks_modified: bool
    gesture: object = None
    edits: list[Edit[State]] = field(default_factory=list)
    nbytes: int = 0

    def add_edit(self, edit: Edit[State] | None) -> None:
        if edit is not None:
            self.edits.append(edit)
            self.nbytes += edit.nbytes


class History[State]:
    """Applies edits to a state, and stores their inverses.

    Args:
        capacity: The maximum size of the undo stack in bytes. The oldest entries are dropped to meet it, but never
            the newest.

    Attributes:
        is_modified: Whether the scene has unsaved work.
        change_count: The number of edits, undos and redos so far.
    """

    def __init__(self, state: State, capacity: int = DEFAULT_CAPACITY_BYTES) -> None:
        self.is_modified = False
        self.change_count = 0
        self._state = state
        self._capacity = capacity
        self._undo_stack: deque[_Entry[State]] = deque()
        self._redo_stack: deque[_Entry[State]] = deque()

    @property
    def undo_label(self) -> str:
        return self._undo_stack[-1].label if self._undo_stack else ""

    @property
    def redo_label(self) -> str:
        return self._redo_stack[-1].label if self._redo_stack else ""

    def apply(self, edit: Edit[State], label: str = "", gesture: object = None) -> None:
        """Apply `edit`, and record its inverse.

        Args:
            label: The text after "Undo", in place of the edit's own.
            gesture: Consecutive edits with equal gestures, such as the segments of a drag, are undone together.
        """
        inverse = edit.apply(self._state)
        if inverse is None:
            return
        if not self._is_current_gesture(gesture):
            self._undo_stack.append(_Entry(label or edit.label, edit.marks_modified, gesture))
        self._undo_stack[-1].add_edit(inverse)
        self._redo_stack.clear()
        self.is_modified |= edit.marks_modified
        self.change_count += 1
        self._trim_to_capacity()

    def undo(self) -> None:
        self._move_entry(self._undo_stack, self._redo_stack)

    def redo(self) -> None:
        self._move_entry(self._redo_stack, self._undo_stack)

    def _is_current_gesture(self, gesture: object) -> bool:
        if gesture is None or self._redo_stack or not self._undo_stack:
            return False
        return self._undo_stack[-1].gesture == gesture

    def _trim_to_capacity(self) -> None:
        retained_bytes = sum(entry.nbytes for entry in self._undo_stack)
        while retained_bytes > self._capacity and len(self._undo_stack) > 1:
            retained_bytes -= self._undo_stack.popleft().nbytes

    def _move_entry(self, source: deque[_Entry[State]], target: deque[_Entry[State]]) -> None:
        """Apply the top entry of `source`, and push its inverse onto `target`."""
        if not source:
            return
        entry = source.pop()
        inverse_entry = _Entry[State](entry.label, entry.marks_modified)
        while entry.edits:
            inverse_entry.add_edit(entry.edits.pop().apply(self._state))
        target.append(inverse_entry)
        self.is_modified |= entry.marks_modified
        self.change_count += 1
