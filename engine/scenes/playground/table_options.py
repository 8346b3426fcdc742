"""Options for reading a table of examples, and the error that asks the user to choose them."""

from dataclasses import dataclass
from typing import override

from engine.core.errors import InputError


@dataclass(frozen=True)
class TableOptions:
    """Each field is the scene file key of the same name. None means that the reader infers it.

    Attributes:
        class_column: A heading, or a column number counted from 1.
        header: Whether a first row of numbers names the columns.
        ignore_case: Whether class names that differ only in case are the same class.
    """

    class_column: str | int | None = None
    header: bool | None = None
    ignore_case: bool | None = None


class AmbiguousTableError(InputError):
    """The table has more than one plausible interpretation.

    Attributes:
        description: What is ambiguous.
        suggestion: How to resolve it in a scene file.
        choices: For each interpretation, its description and the options that select it.
    """

    def __init__(self, description: str, suggestion: str, choices: dict[str, TableOptions]) -> None:
        super().__init__(description, suggestion, choices)  # unpickling passes these to the constructor
        self.description = description
        self.suggestion = suggestion
        self.choices = choices

    @override
    def __str__(self) -> str:
        return f"{self.description}; {self.suggestion}"
