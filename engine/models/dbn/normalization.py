"""Normalizes a drawing's size, position and stroke width to those of the training images.

Images are bright strokes on a dark background. Lengths are in pixels, and pairs are (vertical, horizontal).
"""

from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from engine.core.schema import StrictModel
from engine.io.datasets.pixels import resize_images
from engine.models.rbm.hyperparameters import is_nearly_binary

# Conditions on the training set.
_MIN_IMAGE_COUNT = 50
_MAX_MEAN_INTENSITY = 0.4
_MAX_RELATIVE_SIZE_STD = 0.06

# Per entry of a feature vector: the longer side, the two coordinates of the center, and the stroke width.
_RANGE_MARGINS = np.array([1, 0.5, 0.5, 0.1])
# Redrawing loses the gray levels, so an image that is one pixel off center is accepted.
_CENTER_TOLERANCES = np.array([0, 1, 1, 0])

# Conditions on an input image.
_INVERTED_MEAN_INTENSITY = 0.6
_MIN_PEAK_INTENSITY = 0.8
_MIN_CONTRAST = 0.1
_NOISY_ISOLATED_PIXEL_COUNT = 6
_FOREGROUND_THRESHOLD = 0.4  # relative to the image's maximum

# Redrawing.
_SUPERSAMPLING = 4
_MAX_BOX_OVERSHOOT = 1.5
_MAX_ASPECT_STRETCH = 1.6
_MAX_EROSION = 0.3  # per edge, relative to the stroke width


class _Geometry(NamedTuple):
    """Measurements of the foreground, with one row per image."""

    box_size: NDArray[np.intp]
    box_center: NDArray[np.float64]
    center_of_mass: NDArray[np.float64]
    stroke_width: NDArray[np.floating]

    def get_center(self, centers_by_mass: bool) -> NDArray[np.float64]:
        return self.center_of_mass if centers_by_mass else self.box_center

    def to_features(self, centers_by_mass: bool) -> NDArray[np.float64]:
        """Return rows of (longer side, center y, center x, stroke width)."""
        return np.column_stack(
            [self.box_size.max(axis=1), self.get_center(centers_by_mass), self.stroke_width]
        )


class StrokeNormalizer(StrictModel):
    """The geometry of the training images.

    Attributes:
        box_size: The median height and width of the foreground's bounding box.
        scales_axes_separately: Whether both sides have a consistent length, as for faces, or only the longer.
        centers_by_mass: Whether the training images are aligned by center of mass or by bounding box.
        min_features: Lower bounds of (longer side, center y, center x, stroke width) for an image to be left as it is.
        median_features: The values of those features that other images are given.
        max_features: The upper bounds.
    """

    box_size: Annotated[tuple[PositiveFloat, PositiveFloat], Field(alias="sides")]
    scales_axes_separately: Annotated[bool, Field(alias="stretches")]
    centers_by_mass: Annotated[bool, Field(alias="by_mass")]
    min_features: Annotated[tuple[float, float, float, float], Field(alias="least")]
    median_features: Annotated[tuple[PositiveFloat, float, float, PositiveFloat], Field(alias="typical")]
    max_features: Annotated[tuple[float, float, float, float], Field(alias="most")]

    @classmethod
    def fit(cls, images: NDArray[np.float32]) -> Self | None:
        """Measure `images`, shape (image_count, height, width). Return None unless they are drawings of one size."""
        images = images[images.max(axis=(1, 2)) > 0]
        if (
            len(images) < _MIN_IMAGE_COUNT
            or images.mean() > _MAX_MEAN_INTENSITY
            or not is_nearly_binary(images)
        ):
            return None
        geometry = _measure_geometry(images)
        centers_by_mass = bool(
            geometry.center_of_mass.std(axis=0).sum() < geometry.box_center.std(axis=0).sum()
        )
        features = geometry.to_features(centers_by_mass)
        lower_quantiles, medians, upper_quantiles = np.quantile(features, [0.002, 0.5, 0.998], axis=0)
        if features[:, 0].std() > _MAX_RELATIVE_SIZE_STD * medians[0]:
            return None
        box_size = np.median(geometry.box_size, axis=0)
        return cls(
            box_size=tuple(box_size),
            scales_axes_separately=bool(
                (geometry.box_size.std(axis=0) < _MAX_RELATIVE_SIZE_STD * box_size).all()
            ),
            centers_by_mass=centers_by_mass,
            min_features=tuple(lower_quantiles - _RANGE_MARGINS),
            median_features=tuple(medians),
            max_features=tuple(upper_quantiles + _RANGE_MARGINS),
        )

    def transform(self, images: NDArray[np.float32], shape: tuple[int, int]) -> NDArray[np.float32]:
        """Convert images of any size to `shape`, inverting those that are dark on light.

        An image is only resized if its geometry is already in range, or if it is blank or noisy.
        """
        is_inverted = images.mean(axis=(1, 2), keepdims=True) > _INVERTED_MEAN_INTENSITY
        images = np.where(is_inverted, 1 - images, images)
        outputs = resize_images(images, shape[::-1], "pad").copy()
        has_contrast = np.ptp(images, axis=(1, 2)) > _MIN_CONTRAST
        for index in np.flatnonzero(has_contrast & ~self._is_normalized(images, outputs)):
            image = images[index]
            foreground = image > (image.max() + np.median(image)) / 2
            if foreground.any() and not _is_noisy(foreground):
                outputs[index] = self._redraw(foreground, shape)
        return outputs

    def _is_normalized(
        self, images: NDArray[np.float32], resized_images: NDArray[np.float32]
    ) -> NDArray[np.bool_]:
        features = _measure_geometry(resized_images).to_features(self.centers_by_mass)
        is_above_min = features + _CENTER_TOLERANCES >= self.min_features
        is_below_max = features - _CENTER_TOLERANCES <= self.max_features
        is_bright = resized_images.max(axis=(1, 2)) > _MIN_PEAK_INTENSITY
        is_normalized = (is_above_min & is_below_max).all(axis=1) & is_bright

        _, height, width = resized_images.shape
        scale = images.shape[1] // height
        if scale > 1 and images.shape[1:] == (scale * height, scale * width):
            # A high-resolution drawing can be redrawn without loss, unless it is just an upscaled image.
            is_normalized &= (np.abs(upscale_images(resized_images, scale) - images) < 1e-4).all(axis=(1, 2))
        return is_normalized

    def _redraw(self, foreground: NDArray[np.bool_], shape: tuple[int, int]) -> NDArray[np.float32]:
        """Rescale, thicken and center `foreground` on a supersampled grid, then average it down to `shape`."""
        from scipy import ndimage  # imported late, because start-up is timed

        longer_side, center_y, center_x, stroke_width = np.multiply(self.median_features, _SUPERSAMPLING)
        scaled_foreground = self._rescale(foreground, longer_side, stroke_width)
        drawing = _set_stroke_width(scaled_foreground, stroke_width).astype(np.float32)
        offset = _measure_geometry(drawing[None]).get_center(self.centers_by_mass)[0] - (center_y, center_x)
        supersampled = ndimage.affine_transform(
            drawing, [1, 1], offset.round(), np.multiply(shape, _SUPERSAMPLING), order=0
        )
        return supersampled.reshape(shape[0], _SUPERSAMPLING, shape[1], _SUPERSAMPLING).mean(axis=(1, 3))

    def _rescale(
        self, foreground: NDArray[np.bool_], longer_side: float, stroke_width: float
    ) -> NDArray[np.bool_]:
        """Crop `foreground`, and scale it so that it will span `longer_side` once its strokes have `stroke_width`."""
        from scipy import ndimage

        [bounding_box] = ndimage.find_objects(foreground.view(np.int8))
        cropped = foreground[bounding_box].astype(np.float32)
        # Lengths are measured between the strokes' center lines, because the stroke width is about to change.
        skeleton_size = np.maximum(
            cropped.shape - _measure_geometry(np.pad(cropped, 1)[None]).stroke_width, 1
        )
        uniform_scale = min(
            (longer_side - stroke_width) / skeleton_size.max(),
            longer_side / max(cropped.shape) * _MAX_BOX_OVERSHOOT,
        )
        scales = np.full(2, uniform_scale)
        if self.scales_axes_separately:
            target_skeleton_size = np.multiply(self.box_size, _SUPERSAMPLING) - stroke_width
            scales = (target_skeleton_size / skeleton_size).clip(None, _MAX_ASPECT_STRETCH * scales)
        height, width = np.maximum(np.rint(scales * cropped.shape), 1).astype(int)
        threshold = 0.5 * min(1, *scales)  # lowered when shrinking, so that thin strokes survive
        return resize_images(cropped[None], (width, height), "stretch")[0] > threshold


def upscale_images[Scalar: np.generic](images: NDArray[Scalar], scale: int) -> NDArray[Scalar]:
    """Repeat each pixel `scale` times along the last two axes."""
    return images.repeat(scale, axis=-2).repeat(scale, axis=-1)


def _set_stroke_width(foreground: NDArray[np.bool_], stroke_width: float) -> NDArray[np.bool_]:
    """Dilate or erode `foreground` towards `stroke_width`. The result is padded."""
    from scipy import ndimage

    foreground = np.pad(foreground, round(stroke_width))
    current_width = float(_measure_geometry(foreground[None].astype(np.float32)).stroke_width[0])
    dilation = max((stroke_width - current_width) / 2, -_MAX_EROSION * current_width)
    if dilation > 0:
        return ndimage.distance_transform_edt(~foreground) <= dilation + 0.5
    return ndimage.distance_transform_edt(foreground) > 0.5 - dilation


def _measure_geometry(images: NDArray[np.float32]) -> _Geometry:
    foreground = images > _FOREGROUND_THRESHOLD * images.max(axis=(1, 2), keepdims=True)
    mass = images.sum(axis=(1, 2)) + 1e-6
    starts = []
    ends = []
    centers = []
    for reduced_axis in (2, 1):
        is_occupied = foreground.any(axis=reduced_axis)
        length = is_occupied.shape[1]
        starts.append(is_occupied.argmax(axis=1))
        ends.append(length - is_occupied[:, ::-1].argmax(axis=1))
        centers.append(images.sum(axis=reduced_axis) @ (np.arange(length) + 0.5) / mass)
    box_start = np.column_stack(starts)
    box_end = np.column_stack(ends)

    # A stroke's area is its width times half its perimeter, which steps along the grid overestimate by 4 / pi.
    grid_perimeter = sum(
        np.abs(np.diff(images, axis=axis, prepend=0, append=0)).sum(axis=(1, 2)) for axis in (1, 2)
    )
    return _Geometry(
        box_size=box_end - box_start,
        box_center=(box_start + box_end) / 2,
        center_of_mass=np.column_stack(centers),
        stroke_width=8 / np.pi * mass / (grid_perimeter + 1e-6),
    )


def _is_noisy(foreground: NDArray[np.bool_]) -> bool:
    """Return whether there are enough isolated pixels to make the bounding box meaningless."""
    from scipy import ndimage

    component_labels, _ = ndimage.label(foreground, np.ones((3, 3)))
    component_sizes = np.bincount(component_labels.ravel())[1:]
    return bool((component_sizes == 1).sum() >= _NOISY_ISOLATED_PIXEL_COUNT)
