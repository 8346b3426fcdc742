"""Undoable changes to a scene's state: the base class, and the edits that every kind of scene shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol, Self, overload, override

_OBJECT_OVERHEAD_BYTES = 200


class Edit[State](ABC):
    """A change that applies itself to a state and returns its inverse.

    Attributes:
        label: The text after "Undo" in the menu.
        marks_modified: Whether closing the scene after this edit asks the user to save it.
    """

    label = "Edit"
    marks_modified = True

    @abstractmethod
    def apply(self, state: State, /) -> Edit[State] | None:
        """Change `state`, and return the inverse edit, or None if nothing changed.

        Raises:
            InputError: The edit is invalid for `state`, which is left unchanged.
        """

    @property
    def nbytes(self) -> int:
        """The approximate memory that the undo history retains with this edit."""
        return _OBJECT_OVERHEAD_BYTES + sum(getattr(value, "nbytes", 0) for value in vars(self).values())


class Memento[State](Protocol):
    """Stored values of some attributes of a state."""

    @property
    def nbytes(self) -> int:
        """The approximate memory that the stored values occupy."""

    def capture(self, state: State, /) -> Self:
        """Return the current values of the attributes that `restore` would overwrite."""

    def restore(self, state: State, /) -> None:
        """Write the stored values to `state`, and refresh whatever derives from them."""


class RestoreState[State](Edit[State]):
    """Exchange attributes of a state for those of a memento."""

    def __init__(self, memento: Memento[State], label: str = Edit.label, marks_modified: bool = True) -> None:
        self.memento = memento
        self.label = label
        self.marks_modified = marks_modified

    @override
    def apply(self, state: State, /) -> RestoreState[State]:
        inverse = RestoreState(self.memento.capture(state), self.label, self.marks_modified)
        self.memento.restore(state)
        return inverse


class Setting[State, Value]:
    """A descriptor for an attribute of a state that `SetValue` can assign.

    On the class it evaluates to itself, so that mypy checks `SetValue(IsingState.temperature, 2.0)`.

    Args:
        validate: Returns the value to store, or raises InputError. It runs before the assignment.
        on_change: Runs after every assignment but the first, which initializes the attribute.
    """

    name: str

    def __init__(
        self,
        validate: Callable[[State, Value], Value] | None = None,
        on_change: Callable[[State], object] | None = None,
    ) -> None:
        self._validate = validate
        self._on_change = on_change

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, state: None, owner: type) -> Self: ...

    @overload
    def __get__(self, state: State, owner: type) -> Value: ...

    def __get__(self, state: State | None, owner: type) -> Self | Value:
        if state is None:
            return self
        try:
            return vars(state)[self.name]
        except KeyError:
            raise AttributeError(self.name) from None

    def __set__(self, state: State, value: Value) -> None:
        is_initialized = self.name in vars(state)
        vars(state)[self.name] = self._validate(state, value) if self._validate else value
        if is_initialized and self._on_change:
            self._on_change(state)


class SetValue[State, Value](Edit[State]):
    """Assign a value to one setting."""

    marks_modified = False

    def __init__(self, setting: Setting[State, Value], value: Value) -> None:
        self.setting = setting
        self.value = value

    @override
    def apply(self, state: State, /) -> SetValue[State, Value] | None:
        previous_value = getattr(state, self.setting.name)
        setattr(state, self.setting.name, self.value)  # by name, because a subclass may redefine the setting
        return None if previous_value is self.value else SetValue(self.setting, previous_value)
