"""What the perceptron's panels require of their workspace."""

from typing import Protocol


class PerceptronHost(Protocol):
    @property
    def selected_row(self) -> int:
        """The index of the truth table row whose values the diagram shows."""

    def select_row(self, row_index: int) -> None: ...

    def toggle_target(self, row_index: int) -> None: ...
