"""The options for reading a graph file, and the errors that request them.

The command line imports this module before any dependency is installed, so it uses only the standard library.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from engine.core.errors import InputError, check_choice

FormatName = Literal[
    "edge-list",
    "gset",
    "matrix",
    "matrix-market",
    "dimacs",
    "networkx",
    "graphml",
    "gml",
    "dimod",
    "qubo",
    "qbsolv",
    "mqlib",
    "spin-glass-server",
]
HeaderMode = Literal["yes", "no"]
IndexBase = Literal["0", "1", "none"]
VartypeName = Literal["plus-minus", "zero-one"]
DuplicateMode = Literal["mean", "sum"]
DiagonalMode = Literal["fields", "ignore"]


@dataclass(frozen=True)
class GraphOptions:
    """How to read a graph file. Each field is the command-line option of the same name, and None means to infer it.

    Attributes:
        format: The file's format, which determines the signs and scales of its numbers.
        header: Whether the first row is a header.
        index_base: The number of the first spin, or "none" if the numbers are only names.
        duplicates: How to combine several entries for one pair of spins.
        diagonal: How to treat the entries (i, i).
        values: The two values of a spin.
        weights: The column, attribute or array that holds the weights, or "none" for weights of 1.
        fields: The column, attribute, array or separate file that holds the fields, or "none".
    """

    format: FormatName | None = None
    header: HeaderMode | None = None
    index_base: IndexBase | None = None
    duplicates: DuplicateMode | None = None
    diagonal: DiagonalMode | None = None
    values: VartypeName | None = None
    weights: str | None = None
    fields: str | None = None

    def __post_init__(self) -> None:
        check_choice("--format", self.format, get_args(FormatName))
        check_choice("--header", self.header, get_args(HeaderMode))
        check_choice("--index-base", self.index_base, get_args(IndexBase))
        check_choice("--duplicates", self.duplicates, get_args(DuplicateMode))
        check_choice("--diagonal", self.diagonal, get_args(DiagonalMode))
        check_choice("--values", self.values, get_args(VartypeName))


class Interpretation(NamedTuple):
    """One way to read an ambiguous file, with the `GraphOptions` fields that select it."""

    description: str
    options: dict[str, str]

    @property
    def flags(self) -> str:
        """The options as command-line arguments."""
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in self.options.items())


QUBO_INTERPRETATION = Interpretation("a QUBO: minimise x′Qx over 0/1 atoms", {"format": "qubo"})
MQLIB_INTERPRETATION = Interpretation(
    "MQLib's QUBO: maximise x′Qx, where Q is symmetric", {"format": "mqlib"}
)


class NotAGraphError(InputError):
    """The file holds no graph, and may hold images."""


class AmbiguousGraphError(InputError):
    """The file has several interpretations. The message lists them with their options.

    Attributes:
        question: The location of the ambiguity and its cause.
        interpretations: The choices to offer to the user.
        may_be_images: Whether the file could also be a table of pixels.
    """

    def __init__(
        self, question: str, interpretations: list[Interpretation], may_be_images: bool = False
    ) -> None:
        # Pickling requires every argument to be in `args`.
        super().__init__(question, interpretations, may_be_images)
        self.question = question
        self.interpretations = interpretations
        self.may_be_images = may_be_images

    def __str__(self) -> str:
        lines = [f"  {choice.flags}: {choice.description}" for choice in self.interpretations]
        return "\n".join([f"{self.question}. Give one of:", *lines])
