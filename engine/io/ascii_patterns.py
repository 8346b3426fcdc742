"""Small images written as rows of characters, as they appear under the `picture` key of a TOML scene."""

import numpy as np

from engine.core.errors import InputError


def parse_ascii_pattern(
    text: str, shape: tuple[int, int], legend: dict[str, float], location: str
) -> np.ndarray:
    """Convert rows of characters to an array. Whitespace and blank lines are ignored.

    Args:
        text: One line for each row, with one character for each pixel.
        shape: The expected (height, width).
        legend: The value of each character.
        location: The TOML table that contains the `picture` key, for error messages.
    """
    height, width = shape
    key = f"{location}.picture"
    rows = ["".join(line.split()) for line in text.splitlines() if line.strip()]
    if len(rows) != height:
        raise InputError(f"{key}: has {len(rows)} rows, and the plane is {height} high")
    for row_number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"{key}: row {row_number} has {len(row)} characters, and the plane is {width} wide"
            )
        if unknown_characters := set(row) - set(legend):
            raise InputError(
                f"{key}: row {row_number} has {min(unknown_characters)!r}; use {' '.join(legend)}"
            )
    return np.array([[legend[character] for character in row] for row in rows])


def format_ascii_pattern(image: np.ndarray, legend: dict[str, float]) -> str:
    """Convert a (height, width) array to rows of characters. Every value must occur in `legend`."""
    characters = {value: character for character, value in legend.items()}
    rows = ("".join(characters[value] for value in row) for row in image.tolist())
    return "".join(f"{row}\n" for row in rows)
