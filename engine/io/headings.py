"""The column headings and row names that the table readers recognize, in lower case."""

import re
from collections.abc import Sequence

from engine.core.errors import InputError

# In order of priority.
LABEL_HEADINGS = ("label", "labels", "class", "category", "digit", "target", "targets", "gnd", "y")
INDEX_HEADINGS = ("", "id", "index", "unnamed: 0")  # of a column that only identifies the rows
REMARK_HEADINGS = ("remark", "remarks", "note", "notes", "comment", "comments", "description")

# Compound headings, such as "class_name" and "image_path".
LABEL_HEADING_PATTERN = re.compile(r"(\w+[ _.-])?(label|class|category)([ _.-]?(id|name|index))?")
FILE_HEADING_PATTERN = re.compile(r"(file|image|img|picture|photo)s?[ _.-]?(file|name|path)?s?|f?path|fname")

_IMAGE_NOUNS = "image|img|sample"
IMAGE_ID_PATTERN = re.compile(rf"(({_IMAGE_NOUNS})[ _.-]?)?id")
# A superset, whose other headings are too vague to prove that a column refers to the images.
ROW_ID_PATTERN = re.compile(rf"(({_IMAGE_NOUNS}|row|example)[ _.-]?)?(id|no\.?|number)|row|x")

# The first cell of a last row that aggregates the others.
TOTAL_ROW_NAMES = ("total", "totals", "sum")
SUMMARY_ROW_NAMES = (*TOTAL_ROW_NAMES, "grand total", "mean", "average")


def find_label_heading(headings: Sequence[str], label_name: str | None, location: str) -> int | None:
    """Return the index of `label_name` in `headings`, or by default that of the first known label heading.

    The comparison is case-insensitive. The result is None if there is no known heading.

    Raises:
        InputError: If `label_name` is given and not found.
    """
    lowercase_headings = [heading.lower() for heading in headings]
    candidates = (label_name.lower(),) if label_name else LABEL_HEADINGS
    for candidate in candidates:
        if candidate in lowercase_headings:
            return lowercase_headings.index(candidate)
    if label_name:
        raise InputError(f"{location}: no column is headed {label_name!r} (--label-name)")
    return None
