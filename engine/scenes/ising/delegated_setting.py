"""A setting whose value is stored in a member of the state."""

from collections.abc import Callable
from typing import Self, overload, override

from engine.runtime.edits import Setting


class DelegatedSetting[State, Value](Setting[State, Value]):
    """A `Setting` that behaves like a property: it calls a getter and a setter, and stores nothing."""

    def __init__(self, getter: Callable[[State], Value], setter: Callable[[State, Value], None]) -> None:
        super().__init__()
        self._getter = getter
        self._setter = setter

    @overload
    def __get__(self, state: None, owner: type) -> Self: ...

    @overload
    def __get__(self, state: State, owner: type) -> Value: ...

    @override
    def __get__(self, state: State | None, owner: type) -> Self | Value:
        return self if state is None else self._getter(state)

    @override
    def __set__(self, state: State, value: Value) -> None:
        self._setter(state, value)
