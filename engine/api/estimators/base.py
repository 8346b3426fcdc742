"""What the estimators share: conversion between the user's arrays and images, and the scene that holds a model."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from engine.api.estimators.scaling import ValueScale
from engine.api.inference import Images
from engine.api.parameters import RandomState, resolve_seed
from engine.api.scene_handle import SceneHandle
from engine.core.errors import InputError
from engine.core.schema import StrictModel, validate_model
from engine.io.limits import MAX_DATASET_VALUES, MAX_IMAGE_PIXELS
from engine.runtime.scene import Scene
from engine.runtime.simulation import Simulation

_MIN_SQUARE_FEATURES = 64  # fewer columns are taken as a table, even if their number is a square


class Float32TransformerMixin(TransformerMixin):
    """A transformer whose output is float32, whatever the dtype of its input."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class SceneEstimator[Kind: Simulation](BaseEstimator):
    """An estimator whose fitted model is a scene, which `save_model` writes and the window opens.

    X has shape (n_samples, height, width) or (n_samples, n_features). The engine works on intensities from 0 to 1,
    so 8-bit images are divided by 255, and other data outside [0, 1] is scaled by its range in `fit`. Generated
    samples are scaled back.

    Attributes:
        image_shape_: The (height, width) of one sample in the engine.
    """

    _simulation_type: ClassVar[type[Any]]
    _handle: SceneHandle[Kind]

    @classmethod
    def from_scene(cls, scene: Scene) -> Self:
        """Return a fitted estimator for a loaded scene; see `load_model`."""
        estimator = cls()
        estimator._handle = SceneHandle(scene, cls._simulation_type)
        height, width = estimator.image_shape_ = estimator._get_model_shape()
        estimator.n_features_in_ = height * width
        estimator._scale = ValueScale()
        estimator._sample_shape = (width,) if height == 1 else (height, width)
        estimator.set_params(**estimator._get_model_parameters())
        return estimator

    def to_scene(self) -> Scene:
        check_is_fitted(self)
        return self._handle.scene

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_handle")

    @property
    def _simulation(self) -> Kind:
        check_is_fitted(self)
        return self._handle.simulation

    def _get_model_shape(self) -> tuple[int, int]:
        """Return the (height, width) of the loaded model's input."""
        raise NotImplementedError

    def _get_model_parameters(self) -> dict[str, Any]:
        """Return the constructor arguments that describe the loaded model."""
        raise NotImplementedError

    def _validate_training_images(self, X: ArrayLike, copy: bool = False) -> Images:
        """Record the shape and the range of X, and convert it. Any previous model is discarded.

        Args:
            copy: Whether the result must share no memory with X, because the model will keep it.
        """
        vars(self).pop("_handle", None)
        rows, image_shape = _flatten_images(X)
        values = validate_data(self, rows, dtype="numeric", copy=copy)
        feature_count = values.shape[1]
        if feature_count > MAX_IMAGE_PIXELS or values.size > MAX_DATASET_VALUES:
            raise InputError(
                f"X: has shape {values.shape}; the limits are {MAX_IMAGE_PIXELS:,} features and "
                f"{MAX_DATASET_VALUES:,} values"
            )
        self._sample_shape = image_shape or (feature_count,)
        self.image_shape_ = image_shape or _infer_image_shape(feature_count)
        self._scale = ValueScale.from_values(values, is_table=self.image_shape_[0] == 1)
        return self._to_images(values)

    def _validate_images(self, X: ArrayLike, clip: bool = True) -> Images:
        """Convert X as in `fit`, to shape (n_samples, height, width)."""
        return self._to_images(self._validate_rows(X), clip)

    def _validate_rows(self, X: ArrayLike, allow_nan: bool = False) -> NDArray[Any]:
        """Return X unscaled, with shape (n_samples, n_features)."""
        check_is_fitted(self)
        rows, image_shape = _flatten_images(X)
        if image_shape and len(self._sample_shape) == 2 and image_shape != self.image_shape_:
            raise InputError(f"X: has images of shape {image_shape}, and the model takes {self.image_shape_}")
        finiteness = "allow-nan" if allow_nan else True
        return validate_data(self, rows, dtype="numeric", reset=False, ensure_all_finite=finiteness)

    def _to_images(self, rows: NDArray[Any], clip: bool = True) -> Images:
        return self._scale.to_intensities(rows, clip).reshape(-1, *self.image_shape_)

    def _from_images(self, images: NDArray[np.floating]) -> NDArray[np.float32]:
        """Convert intensities to the scale and the sample shape of the training data."""
        values = self._scale.from_intensities(images.reshape(len(images), self.n_features_in_))
        return values.reshape(-1, *self._sample_shape)

    def _impute(
        self, X: ArrayLike, mask: ArrayLike | None, complete: Callable[[Images, NDArray[np.bool_]], Images]
    ) -> NDArray[np.floating]:
        """Call `complete(images, known_mask)` on each group of samples that lack the same pixels."""
        data_shape = np.shape(X)
        is_masked = self._validate_mask(mask, data_shape)
        if isinstance(X, np.ma.MaskedArray):
            is_masked = is_masked | np.ma.getmaskarray(X)
            X = X.filled(0)
        rows = self._validate_rows(X, allow_nan=True)
        is_missing = np.isnan(rows) | is_masked.reshape(rows.shape)
        # A masked value may be anything, so it must not take part in any check of the range.
        rows = self._scale.convert_bytes(np.where(is_missing, np.uint8(0), rows))
        output = np.where(is_missing, np.nan, rows).astype(np.result_type(rows, np.float32))
        images = np.nan_to_num(self._to_images(output))

        indices_by_mask: dict[bytes, list[int]] = {}
        for index, row_mask in enumerate(is_missing):
            indices_by_mask.setdefault(row_mask.tobytes(), []).append(index)
        for indices in indices_by_mask.values():
            row_mask = is_missing[indices[0]]
            completed = self._from_images(complete(images[indices], ~row_mask.reshape(self.image_shape_)))
            output[np.ix_(indices, row_mask)] = completed.reshape(len(indices), -1)[:, row_mask]
        return output.reshape(data_shape)

    def _resolve_sampling_seed(self, random_state: RandomState) -> int:
        """Use the estimator's own `random_state` unless the call has one."""
        return resolve_seed(self.get_params()["random_state"] if random_state is None else random_state)

    def _validate_mask(self, mask: ArrayLike | None, data_shape: tuple[int, ...]) -> NDArray[np.bool_]:
        if mask is None:
            return np.zeros(data_shape, bool)
        mask = np.asarray(mask)
        if not np.isin(mask, (0, 1)).all():
            raise InputError("mask: should be True where a value is missing, and False elsewhere")
        if mask.shape not in (data_shape, data_shape[1:]):
            raise InputError(f"mask: should have shape {data_shape[1:]} or {data_shape}, not {mask.shape}")
        return np.broadcast_to(mask.astype(bool), data_shape)

    def _validate_codes(self, codes: ArrayLike, code_size: int) -> NDArray[np.float32]:
        values = check_array(codes, dtype=np.float32, order="C", copy=True)
        if values.shape[1] != code_size:
            raise InputError(f"X: has {values.shape[1]} columns, and the model's codes have {code_size}")
        return values

    def _build_settings[Settings: StrictModel](
        self, settings_type: type[Settings], keys_by_parameter: Mapping[str, str]
    ) -> Settings:
        """Validate constructor parameters as the keys of a settings table. None leaves a key at its default."""
        table = {}
        for parameter, key in keys_by_parameter.items():
            value = getattr(self, parameter)
            if value is None:
                continue
            table[key] = value.item() if isinstance(value, np.generic) else value
            try:
                validate_model(settings_type, {key: table[key]})
            except InputError as error:
                raise InputError(parameter + str(error).removeprefix(key)) from None
        return validate_model(settings_type, table)


def get_settings_parameters(settings: StrictModel, keys_by_parameter: Mapping[str, str]) -> dict[str, Any]:
    """Invert `SceneEstimator._build_settings`."""
    table = settings.model_dump(mode="json")
    return {parameter: table[key] for parameter, key in keys_by_parameter.items()}


def _flatten_images(X: Any) -> tuple[Any, tuple[int, int] | None]:
    """Return X with two dimensions, and the (height, width) of its samples if it had three."""
    if not hasattr(X, "ndim"):
        X = np.asarray(X)
    if X.ndim > 3:
        raise InputError(
            f"X: should have 2 or 3 dimensions, not shape {X.shape}; convert color images to gray"
        )
    if X.ndim < 3:
        return X, None
    sample_count, height, width = X.shape
    return np.asarray(X).reshape(sample_count, height * width), (height, width)


def _infer_image_shape(feature_count: int) -> tuple[int, int]:
    side = math.isqrt(feature_count)
    is_square = side * side == feature_count and feature_count >= _MIN_SQUARE_FEATURES
    return (side, side) if is_square else (1, feature_count)
