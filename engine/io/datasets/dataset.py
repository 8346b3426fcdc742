"""Image datasets: as read from a file, and as the models receive them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from uuid import UUID, uuid4

import numpy as np
from numpy.typing import NDArray

_SUBSAMPLE_SIZE = 2000


class RawDataset(NamedTuple):
    """The contents of a file, before conversion to grayscale and resizing.

    Attributes:
        values: Shape (image_count, height, width) with an optional last axis of color channels, in the
            file's own dtype, or an object array of images of different sizes.
    """

    values: NDArray[Any]
    labels: NDArray[np.str_] | None = None
    column_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class ImageDataset:
    """Grayscale images of one size, with optional labels.

    It is never modified in place, so the window, a trainer and the undo history can share one instance.

    Attributes:
        images: Shape (image_count, height, width), C-contiguous. 0 is black, 1 is white, row 0 is the top.
        labels: Shape (image_count,), with "" for an unlabeled image, or None if the source had no labels.
        skipped_files: One "file: reason" for each file of a directory that could not be read.
        file_names: One per image if any image came from a file of its own. They are not saved.
        column_names: One per pixel, if the images are the rows of a table with named columns.
        warnings: Descriptions of input that was ignored.
    """

    images: NDArray[np.float32]
    labels: NDArray[np.str_] | None = None
    skipped_files: tuple[str, ...] = ()
    file_names: tuple[str, ...] = ()
    column_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # The training kernels index the images as one flat float32 buffer.
        object.__setattr__(self, "images", np.ascontiguousarray(self.images, np.float32))

    @classmethod
    def create_empty(cls, shape: tuple[int, int]) -> Self:
        return cls(np.zeros((0, *shape), np.float32), np.full(0, ""))

    def __len__(self) -> int:
        return len(self.images)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of one image."""
        return self.images.shape[1], self.images.shape[2]

    @cached_property
    def images_id(self) -> UUID:
        """Identifies the images that a model was trained on. `with_label` preserves it."""
        return uuid4()

    @cached_property
    def filled_labels(self) -> NDArray[np.str_]:
        """`labels`, or "" for every image if there are none."""
        return np.full(len(self), "") if self.labels is None else self.labels

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The distinct non-empty labels, in lexicographic order."""
        return tuple(label for label in np.unique(self.filled_labels).tolist() if label)

    @cached_property
    def mean_image(self) -> NDArray[np.float32]:
        """Shape (height * width,)."""
        return self.images.mean(axis=0, dtype=np.float64).astype(np.float32).ravel()

    @cached_property
    def subsample(self) -> NDArray[np.float32]:
        """A fixed random subset for estimating statistics. Validation images come first."""
        indices, _ = self.split_indices(_SUBSAMPLE_SIZE)
        return self.images[indices]

    def get_label(self, index: int) -> str:
        return str(self.filled_labels[index])

    def get_image_name(self, index: int) -> str:
        """Return the name to display: the file's name, or else the image's position counted from 1."""
        if self.file_names and self.file_names[index]:
            return self.file_names[index]
        return f"picture {index + 1}"

    def split_indices(self, validation_count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return shuffled validation indices and training indices.

        The permutation depends on no seed, so that resuming with another seed trains on no validation image.
        """
        permutation = np.random.default_rng(0).permutation(len(self))
        return permutation[:validation_count], permutation[validation_count:]

    def select(self, indices: NDArray[np.integer]) -> ImageDataset:
        """Return the images and labels at `indices`."""
        return ImageDataset(self.images[indices], self.filled_labels[indices])

    def concatenate(self, other: ImageDataset) -> ImageDataset:
        file_names: tuple[str, ...] = ()
        if self.file_names or other.file_names:
            file_names = (self.file_names or ("",) * len(self)) + (other.file_names or ("",) * len(other))
        return ImageDataset(
            np.concatenate([self.images, other.images]),
            np.concatenate([self.filled_labels, other.filled_labels]),
            file_names=file_names,
            column_names=self.column_names or other.column_names,
        )

    def without_image(self, index: int) -> ImageDataset:
        images = np.delete(self.images, index, axis=0)
        return ImageDataset(images, np.delete(self.filled_labels, index), column_names=self.column_names)

    def with_image(self, index: int, image: NDArray[np.float32]) -> ImageDataset:
        images = self.images.copy()
        images[index] = image
        return ImageDataset(images, self.filled_labels, column_names=self.column_names)

    def with_label(self, index: int, label: str) -> ImageDataset:
        # Assigning to a copy would truncate the label to the array's fixed string width.
        labels = np.where(np.arange(len(self)) == index, label, self.filled_labels)
        relabeled = ImageDataset(self.images, labels, column_names=self.column_names)
        object.__setattr__(relabeled, "images_id", self.images_id)
        return relabeled
