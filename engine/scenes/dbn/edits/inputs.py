"""Edits of a deep network's `InputState`. None of them marks the scene as modified."""

from dataclasses import dataclass, replace
from typing import TypedDict, Unpack, override

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.masks import Stroke
from engine.models.dbn.inputs import DBNMode, LayerTraversal, get_canvas_scale
from engine.models.dbn.model_set import ModelVariant
from engine.models.dbn.normalization import upscale_images
from engine.models.dbn.propagation import Clamps
from engine.runtime.edits import Edit
from engine.scenes.dbn.state import DBNState

_MAX_CYCLED_IMAGES = 1000


class InputChanges(TypedDict, total=False):
    """Any subset of the fields of `InputState`."""

    canvas: NDArray[np.float32]
    known_mask: NDArray[np.bool_]
    mode: DBNMode
    selected_variants: dict[DBNMode, ModelVariant]
    normalize_input: bool
    noise: float
    occlusion: float
    traversal: LayerTraversal | None
    fixed_code: tuple[int, NDArray[np.float32]] | None
    clamps: Clamps
    clamped_label: int
    sample_independently: bool


class InputEdit(Edit[DBNState]):
    marks_modified = False


class UpdateInput(InputEdit):
    """Replace some fields of the input state. A change of mode or variant also clears the per-layer fields."""

    def __init__(self, **changes: Unpack[InputChanges]) -> None:
        self.changes = changes

    @property
    @override
    def nbytes(self) -> int:
        return super().nbytes + sum(
            value.nbytes for value in self.changes.values() if isinstance(value, np.ndarray)
        )

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        old_input = state.input_state
        new_input = replace(old_input, **self.changes)
        if new_input.mode is not old_input.mode or new_input.get_variant(state.models) is not state.variant:
            cleared_input = replace(old_input, traversal=None, fixed_code=None, clamps={})
            new_input = replace(cleared_input, **self.changes)
        previous_values = {
            name: value for name, value in vars(old_input).items() if value is not getattr(new_input, name)
        }
        state.input_state = new_input.adapt_to(state.models)
        state.reset_inference()
        return UpdateInput(**previous_values)


@dataclass
class Paint(InputEdit):
    """Set the canvas pixels under `stroke` to `intensity`, or mark them as unknown if it is None."""

    stroke: Stroke
    intensity: float | None
    label = "Draw"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        input_state = state.input_state
        height, width = state.models.shape
        scale = get_canvas_scale(state.models.shape)
        canvas_mask = np.zeros(input_state.canvas.shape, np.bool_)
        canvas_mask.flat[self.stroke.find_covered_cells(scale * width, scale * height)] = True
        image_mask = canvas_mask.reshape(height, scale, width, scale).any(axis=(1, 3))
        if self.intensity is None:
            return UpdateInput(
                known_mask=input_state.known_mask & ~image_mask, mode=DBNMode.RECONSTRUCT
            ).apply(state)
        canvas = np.where(canvas_mask, np.float32(self.intensity), input_state.canvas)
        return UpdateInput(canvas=canvas, known_mask=input_state.known_mask | image_mask).apply(state)


@dataclass
class ShowImage(InputEdit):
    """Put `image`, at the models' or the canvas's resolution, on the canvas. A blank one also clears the mask."""

    image: NDArray[np.floating]
    label = "Take a picture"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        input_state = state.input_state
        canvas = upscale_images(self.image, len(input_state.canvas) // len(self.image)).astype(np.float32)
        if canvas.shape != input_state.canvas.shape:
            raise InputError(
                f"The image has the shape {self.image.shape}, and the model now needs {state.models.shape}."
            )
        return UpdateInput(
            canvas=canvas,
            known_mask=input_state.known_mask if canvas.any() else np.ones_like(input_state.known_mask),
            mode=DBNMode.LAYERS if input_state.mode is DBNMode.GENERATE else input_state.mode,
            fixed_code=None,
        ).apply(state)


class ShowNextImage(InputEdit):
    """Show the training image after the one on the canvas, or else the first."""

    label = "Take a picture"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        images = state.training_set.images
        if not len(images):
            raise InputError("The training set is empty. Open a dataset, or draw an image.")
        scale = get_canvas_scale(state.training_set.shape)
        current_image = state.input_state.canvas[::scale, ::scale]
        is_current = (images[:_MAX_CYCLED_IMAGES] == current_image).all(axis=(1, 2))
        current_index = np.flatnonzero(is_current).max(initial=-1)
        return ShowImage(images[(current_index + 1) % len(images)]).apply(state)


@dataclass
class CycleClamp(InputEdit):
    """Change a unit from unclamped to on, from on to off, or from off to unclamped."""

    layer: int
    unit_index: int
    label = "Clamp an atom"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        key = self.layer, self.unit_index
        clamps = state.input_state.clamps.copy()
        previous_value = clamps.pop(key, None)
        if previous_value is None:
            clamps[key] = 1
        elif previous_value == 1:
            clamps[key] = 0
        return UpdateInput(clamps=clamps).apply(state)


@dataclass
class StepLayer(InputEdit):
    """Move the traversal by one layer. The first step up starts at the image, and the first step down at the top."""

    upward: bool
    label = "Step a layer"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        depth = state.models.networks[state.variant].depth
        traversal = state.input_state.traversal
        if self.upward:
            traversal = traversal.step_up(depth) if traversal else LayerTraversal(0, 0)
        else:
            traversal = (traversal or LayerTraversal(depth, depth)).step_down()
        return UpdateInput(traversal=traversal).apply(state)


@dataclass
class FixCode(InputEdit):
    """Fix the activations of the traversal's top layer, so that they ignore the input, or release them."""

    is_fixed: bool
    label = "Hold the code"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        if not self.is_fixed:
            return UpdateInput(fixed_code=None).apply(state)
        top_layer = state.inference.traversal.top_layer
        code = state.inference.activations[top_layer - 1] if top_layer else None
        if code is None:
            raise InputError("There is no code to hold yet. Go up a layer first.")
        return UpdateInput(fixed_code=(top_layer, code)).apply(state)


@dataclass
class DecodePoint(InputEdit):
    """Fix the autoencoder's 2-D code at `point`, and show its decoded image."""

    point: tuple[float, float]
    label = "Move on the map"

    @override
    def apply(self, state: DBNState, /) -> UpdateInput:
        if not state.models.has_2d_code:
            raise InputError("A map needs an autoencoder with a code of size 2.")
        code_layer = state.models.networks[ModelVariant.AUTOENCODER].depth
        return UpdateInput(
            mode=DBNMode.LAYERS,
            selected_variants=state.input_state.selected_variants
            | {DBNMode.LAYERS: ModelVariant.AUTOENCODER},
            traversal=None,
            fixed_code=(code_layer, np.array(self.point, np.float32)),
        ).apply(state)
