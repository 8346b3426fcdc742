"""The options for reading and preprocessing an image dataset."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from engine.core.errors import InputError, check_choice
from engine.io.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE

FitMode = Literal["crop", "pad", "stretch"]
LabelColumn = Literal["first", "last", "none"]
LabelCase = Literal["ignore", "keep"]
HeaderMode = Literal["yes", "no"]

type CropBox = tuple[float, float, float, float]  # the left, top, right and bottom edges, in percent

_MAX_STORED_VALUE = 1e30


@dataclass(frozen=True)
class ReadOptions:
    """How to read a dataset. Each field is the command-line option of the same name.

    The fields from `shape` onward describe the file. They are inferred by default, and a reader raises an
    InputError that names one of them if the file is ambiguous.

    Attributes:
        size: The (width, height) to resize the images to.
        count: The maximum number of images to read. For `faces`, the number to generate.
        labels: A separate file of labels.
        invert: Whether to swap black and white.
        threshold: Intensities of at least this value become 1, and the others 0.
        seed: The random seed for `faces`.
        fit: How to resize an image whose aspect ratio differs from that of `size`.
        normalise: Whether to stretch each image's intensities to the full range [0, 1].
        crop: The region of each image to keep.
        sketch: Whether to convert a photograph of a drawing on paper to white strokes on black.
        transpose: Whether the pixels are stored in column-major order.
        shape: The (width, height) of one image as it is stored.
        label_column: Which column of a table holds the labels.
        label_name: The heading of the column, or the name of the array, that holds the labels.
        label_case: Whether labels that differ only in case are one class.
        header: Whether a first row of numbers is a header.
        black: The stored value that represents black.
        white: The stored value that represents white.
        variable: The array of an `.npz` or `.mat` file that holds the images.
    """

    size: tuple[int, int] | None = None
    count: int | None = None
    labels: Path | None = None
    invert: bool = False
    threshold: float | None = None
    seed: int = 0
    fit: FitMode = "crop"
    normalise: bool = False
    crop: CropBox | None = None
    sketch: bool = False
    transpose: bool = False

    shape: tuple[int, int] | None = None
    label_column: LabelColumn | None = None
    label_name: str | None = None
    label_case: LabelCase | None = None
    header: HeaderMode | None = None
    black: float | None = None
    white: float | None = None
    variable: str | None = None

    def __post_init__(self) -> None:
        _check_size("--size", self.size)
        _check_size("--shape", self.shape)
        if self.size and math.prod(self.size) > MAX_IMAGE_PIXELS:
            width, height = self.size
            raise InputError(f"--size {width}x{height}: more pixels than {MAX_IMAGE_SIDE}x{MAX_IMAGE_SIDE}")
        _check_crop(self.crop)
        if self.count is not None and self.count < 1:
            raise InputError(f"--count {self.count}: must be at least 1")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"--threshold {self.threshold}: must be from 0 (black) to 1 (white)")
        _check_stored_value("--black", self.black)
        _check_stored_value("--white", self.white)
        check_choice("--fit", self.fit, get_args(FitMode))
        check_choice("--label-column", self.label_column, get_args(LabelColumn))
        check_choice("--label-case", self.label_case, get_args(LabelCase))
        check_choice("--header", self.header, get_args(HeaderMode))

    @property
    def ignore_label_case(self) -> bool | None:
        """`label_case` as the `ignore_case` argument of `merge_case_variants`."""
        return None if self.label_case is None else self.label_case == "ignore"


def _check_size(flag: str, size: tuple[int, int] | None) -> None:
    if size and min(size) < 1:
        width, height = size
        raise InputError(f"{flag} {width}x{height}: width and height must be at least 1")


def _check_crop(crop: CropBox | None) -> None:
    if not crop:
        return
    left, top, right, bottom = crop
    if not (0 <= left < right <= 100 and 0 <= top < bottom <= 100):
        raise InputError(
            f"--crop {left:g},{top:g},{right:g},{bottom:g}: must be the left, top, right and bottom edges in "
            "percent, with 0 <= left < right <= 100 and 0 <= top < bottom <= 100"
        )


def _check_stored_value(flag: str, value: float | None) -> None:
    if value is not None and not abs(value) < _MAX_STORED_VALUE:  # also rejects NaN
        raise InputError(f"{flag} {value}: must be a finite number of magnitude below {_MAX_STORED_VALUE:g}")
