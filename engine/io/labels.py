"""Class labels. They are stored as normalized strings, whatever their type in the input file."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.arrays import NUMERIC_KINDS, TEXT_KINDS, format_shape, is_numeric
from engine.io.formula_escaping import strip_formula_escape

_MAX_LABEL_LENGTH = 200
# In shorter labels, case is often significant: the letters A and a, or the genotypes AA and aa.
_MIN_WORD_LENGTH = 3
_INTEGER_PATTERN = re.compile(r"0|-?[1-9][0-9]{0,17}")
# The other notations that an integer may have, such as 7.0, 7e+00 and +7. An identifier such as 007 is not one.
_ALTERNATIVE_NUMBER_PATTERN = re.compile(
    r"[-+−]?\d{1,15}[.,]\d+([eE][-+]0\d)?|[-+−]?\d[eE][-+]0\d|[-+−][1-9]\d{0,14}"
)
_INVALID_LABELS = frozenset(("", "nan", "inf", "-inf"))
_MISSING_VALUE_MARKERS = frozenset(("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-"))


def to_labels(
    values: np.ndarray | list[str], location: str, image_count: int | None = None
) -> NDArray[np.str_]:
    """Convert raw values to normalized string labels.

    Args:
        values: A column of text, a row or column vector of numbers or text, or a one-hot matrix.
        location: The prefix of error messages.
        image_count: The expected number of labels, which determines the orientation of a one-hot matrix.

    Returns:
        Labels of shape (label_count,). The caller must check that `label_count` equals `image_count`.

    Raises:
        InputError: If `values` has another type or shape, or a label is missing or too long.
    """
    raw_labels = _flatten_labels(values, location, image_count) if isinstance(values, np.ndarray) else values
    normalized = {raw_label: _normalize_label(raw_label) for raw_label in set(raw_labels)}
    missing_markers = _find_missing_markers(list(normalized.values()))
    labels = [normalized[raw_label] for raw_label in raw_labels]
    for position, label in enumerate(labels, 1):
        if label in missing_markers:
            raise InputError(f"{location}, label {position}: is missing (found {label!r})")
        if len(label) > _MAX_LABEL_LENGTH:
            raise InputError(f"{location}, label {position}: is longer than {_MAX_LABEL_LENGTH} characters")
    return np.array(labels, np.str_)


def is_one_hot(matrix: np.ndarray) -> bool:
    """Return whether each row of `matrix` has exactly one 1, and all other entries are 0 or all are -1."""
    if not is_numeric(matrix):
        return False
    is_one = matrix == 1
    is_binary = any((is_one | (matrix == low_value)).all() for low_value in (0, -1))
    return bool(is_binary and (is_one.sum(axis=1) == 1).all())


def find_case_variants(labels: NDArray[np.str_]) -> list[list[str]]:
    """Return each group of labels that differ only in case, with its most frequent spelling first."""
    groups = defaultdict(list)
    for label, _ in Counter(labels.tolist()).most_common():
        groups[label.casefold()].append(label)
    return [spellings for spellings in groups.values() if len(spellings) > 1]


def is_same_word(spellings: list[str]) -> bool:
    """Return whether `spellings` are standard capitalizations of one word, such as apple, Apple and APPLE."""
    word = spellings[0]
    capitalizations = {word.lower(), word.upper(), word.capitalize(), word.title()}
    return len(word) >= _MIN_WORD_LENGTH and capitalizations.issuperset(spellings)


def merge_case_variants(labels: NDArray[np.str_], ignore_case: bool | None) -> NDArray[np.str_]:
    """Replace labels that differ only in case with their most frequent spelling.

    If `ignore_case` is True, all such groups are merged; if False, none; if None, those that `is_same_word` accepts.
    """
    replacements: dict[str, str] = {}
    for spellings in find_case_variants(labels):
        should_merge = is_same_word(spellings) if ignore_case is None else ignore_case
        if should_merge:
            replacements |= dict.fromkeys(spellings, spellings[0])
    if not replacements:
        return labels
    return np.array([replacements.get(label, label) for label in labels.tolist()])


def restore_integer_labels(
    labels: NDArray[np.str_], classes: Iterable[str] | None = None
) -> NDArray[np.str_] | NDArray[np.int64]:
    """Convert `labels` to integers for export if all `classes`, by default the distinct labels, are integers."""
    if classes is None:
        classes = np.unique(labels)
    if all(map(_INTEGER_PATTERN.fullmatch, classes)):
        return labels.astype(np.int64)
    return labels


def find_idx_label_file(image_path: Path) -> Path | None:
    """Return the existing label file that matches an IDX image file, whether or not either is gzipped.

    For example, `train-labels-idx1-ubyte` matches `train-images-idx3-ubyte` in the same directory.
    """
    image_name = image_path.name.removesuffix(".gz")
    label_name = re.sub(r"images([-.])idx3", r"labels\1idx1", image_name)
    if label_name == image_name:
        return None
    candidates = (image_path.with_name(label_name), image_path.with_name(f"{label_name}.gz"))
    return next((path for path in candidates if path.is_file()), None)


def _flatten_labels(array: np.ndarray, location: str, image_count: int | None) -> list[object]:
    if array.dtype.kind not in NUMERIC_KINDS + TEXT_KINDS:
        raise InputError(f"{location}: the labels are not real numbers or text; in MATLAB, apply cellstr")
    is_single_string = array.dtype.kind == "U" and array.size == 1
    if is_single_string and 1 < len(array.item()) == image_count:
        return list(array.item())  # a MATLAB char vector, with one character per image
    if array.ndim == 2 and min(array.shape) > 1:
        row_count, column_count = array.shape
        has_column_per_image = column_count == image_count and row_count != image_count
        matrix = array.T if has_column_per_image else array
        if is_one_hot(matrix):
            array = matrix.argmax(axis=1)
    is_vector = array.size > 0 and array.size == max(array.shape, default=1)
    if not is_vector:
        raise InputError(f"{location}: expected one label per image, found {format_shape(array.shape)}")
    return array.ravel().tolist()


def _normalize_label(value: object) -> str:
    """Convert `value` to text in Unicode NFC, such that 7, +7, 7.0 and 7.000e+00 are the same label."""
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    text = strip_formula_escape(text.strip())
    if _ALTERNATIVE_NUMBER_PATTERN.fullmatch(text):
        # Not `delimited.parse_number`, because importing that module loads clevercsv.
        number = float(text.replace(",", ".").replace("−", "-"))
        if number.is_integer():
            return str(int(number))
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def _find_missing_markers(classes: list[str]) -> frozenset[str]:
    """Return the labels that denote a missing value. NA is one among integers, but among words it is a class."""
    non_integers = {label for label in classes if not _INTEGER_PATTERN.fullmatch(label)}
    has_several_integers = len(classes) - len(non_integers) > 1
    if has_several_integers and _MISSING_VALUE_MARKERS.issuperset(map(str.lower, non_integers)):
        return _INVALID_LABELS | non_integers
    return _INVALID_LABELS
