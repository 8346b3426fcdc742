"""Labeled examples with a reproducible train/test split."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

DEFAULT_CLASS_NAMES = ("Blue", "Orange", "Green")
_GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class TabularDataset:
    """Rows of numbers with one class each. The arrays are never modified.

    Attributes:
        inputs: Shape (example_count, column_count).
        labels: Indices into `class_names`, shape (example_count,).
        split_keys: Values in (0, 1], shape (example_count,). An example is in the test set if its key is at
            most the test fraction.
        table_name: The name of the file that the examples were read from, or "" if there is none.
    """

    inputs: NDArray[np.float64]
    labels: NDArray[np.int64]
    split_keys: NDArray[np.float64]
    input_names: tuple[str, ...] = ("x₁", "x₂")
    class_names: tuple[str, ...] = DEFAULT_CLASS_NAMES[:2]
    table_name: str = ""

    @classmethod
    def from_arrays(cls, inputs: NDArray[np.float64], labels: NDArray[np.int64], seed: int = 0) -> Self:
        """Create a dataset with a stratified split, in which every class keeps at least one training example."""
        rng = np.random.default_rng([seed, 1])
        split_keys = np.empty(len(labels))
        for label, class_size in zip(*np.unique(labels, return_counts=True), strict=True):
            split_keys[labels == label] = (rng.permutation(class_size) + 1) / class_size
        class_count = max(2, int(labels.max(initial=0)) + 1)
        return cls(inputs, labels, split_keys, class_names=DEFAULT_CLASS_NAMES[:class_count])

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_from_table(self) -> bool:
        return bool(self.table_name)

    @property
    def nbytes(self) -> int:
        return self.inputs.nbytes + self.labels.nbytes + self.split_keys.nbytes

    def get_test_mask(self, test_fraction: float) -> NDArray[np.bool]:
        return self.split_keys <= test_fraction

    def select_examples(self, mask: NDArray[np.bool]) -> Self:
        return replace(
            self, inputs=self.inputs[mask], labels=self.labels[mask], split_keys=self.split_keys[mask]
        )

    def with_example(self, inputs: NDArray[np.float64], label: int) -> Self:
        """Return a copy with one more example, adding default class names up to `label` if necessary."""
        # A golden-ratio sequence spreads each class's keys evenly without changing the existing ones.
        class_size = (self.labels == label).sum()
        split_key = 1 - (class_size * _GOLDEN_RATIO_CONJUGATE) % 1
        return replace(
            self,
            inputs=np.vstack([self.inputs, inputs]),
            labels=np.append(self.labels, label),
            split_keys=np.append(self.split_keys, split_key),
            class_names=self.class_names + DEFAULT_CLASS_NAMES[len(self.class_names) : label + 1],
        )
