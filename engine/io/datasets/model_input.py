"""The input that an existing model expects, and the matching of a table's columns to it."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.core.errors import InputError
from engine.io.datasets.dataset import RawDataset
from engine.io.datasets.pixels import get_image_size
from engine.io.messages import format_list


@dataclass(frozen=True)
class ModelInput:
    """The visible layer of an existing model.

    Attributes:
        size: The (width, height) of the layer.
        column_names: One name per visible unit if the model was trained on a table with named columns, or empty.
        is_replaceable: Whether data that does not match gets a new model instead of an error.
    """

    size: tuple[int, int]
    column_names: tuple[str, ...] = ()
    is_replaceable: bool = False

    @property
    def is_tabular(self) -> bool:
        """Whether the inputs are separate variables, which resizing would mix."""
        return bool(self.column_names) or min(self.size) == 1

    def has_any_column(self, headings: Iterable[str]) -> bool:
        """Return whether at least one of `column_names` is among `headings`."""
        return not set(_normalize_names(self.column_names)).isdisjoint(_normalize_names(headings))

    def has_all_columns(self, headings: Iterable[str]) -> bool:
        """Return whether the model has column names, and all of them are among `headings`."""
        expected_names = set(_normalize_names(self.column_names))
        return bool(expected_names) and expected_names.issubset(_normalize_names(headings))

    def align_columns(self, dataset: RawDataset, location: str) -> RawDataset:
        """Reorder and reshape tabular data to match the model. Images, which can be resized, are left unchanged.

        Raises:
            InputError: If a named column is missing, or the number of unnamed columns differs from the model's.
        """
        row_count = len(dataset.values)
        if self.column_names and dataset.column_names:
            if dataset.column_names != self.column_names:
                columns = self.find_columns(dataset.column_names, location)
                values = dataset.values.reshape(row_count, -1)[:, columns]
                dataset = dataset._replace(values=values, column_names=self.column_names)
        elif not self.is_tabular and min(get_image_size(dataset.values)) > 1:
            return dataset
        elif dataset.values[0].size != math.prod(self.size):
            raise InputError(
                f"{location}: has {dataset.values[0].size:,} columns, and {math.prod(self.size):,} are expected"
            )
        width, height = self.size
        return dataset._replace(values=dataset.values.reshape(row_count, height, width))

    def find_columns(self, headings: Sequence[str], location: str) -> list[int]:
        """Return the index in `headings` of each of `column_names`.

        Raises:
            InputError: If a name matches no heading or more than one.
        """
        # Exact spelling has priority, because two column names may differ only in case.
        if set(self.column_names) <= set(headings):
            keys = list(headings)
            expected_keys = list(self.column_names)
        else:
            keys = _normalize_names(headings)
            expected_keys = _normalize_names(self.column_names)
        key_counts = Counter(keys)
        names_by_key = dict(zip(expected_keys, self.column_names, strict=True))

        if missing_names := [name for key, name in names_by_key.items() if key_counts[key] == 0]:
            message = (
                f"{location}: has {len(headings):,} columns, and the model expects {len(expected_keys):,} named "
                f"columns; missing: {format_list(missing_names)}"
            )
            if self.is_replaceable:
                message += ". For a new model, give one row's width and height with --shape"
            raise InputError(message)
        if duplicate_names := [name for key, name in names_by_key.items() if key_counts[key] > 1]:
            raise InputError(f"{location}: more than one column is headed {format_list(duplicate_names)}")
        if len(names_by_key) < len(expected_keys):
            raise InputError(
                f"{location}: the model's column names differ only in case or punctuation, so spell them exactly"
            )
        indices_by_key = {key: index for index, key in enumerate(keys)}
        return [indices_by_key[key] for key in expected_keys]


def _normalize_names(names: Iterable[str]) -> list[str]:
    """Unify case and word separators, because R rewrites "item a" as item.a, and other programs as item_a."""
    return [unicodedata.normalize("NFC", re.sub(r"[\s_.]+", " ", name)).casefold() for name in names]
