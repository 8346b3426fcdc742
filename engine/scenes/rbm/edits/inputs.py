"""Edits of an RBM's input: the canvas, its known pixels, the hidden clamps and the mode."""

from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.masks import Stroke, create_half_mask
from engine.runtime.edits import Edit
from engine.scenes.rbm.state import RBMMode, RBMState

_MAX_CYCLED_IMAGES = 2000
_FRAMES_BETWEEN_GENERATED_IMAGES = 20
_GAUSSIAN_NOISE_STD = 0.15
_FLIP_PROBABILITY = 0.1


@dataclass
class UpdateInput(Edit[RBMState]):
    """Assign the state's attributes of the same names. None leaves an attribute unchanged."""

    canvas: NDArray[np.float32] | None = None
    known_mask: NDArray[np.bool_] | None = None
    hidden_clamps: NDArray[np.int8] | None = None
    mode: RBMMode | None = None
    denoise: bool | None = None
    marks_modified = False

    @override
    def apply(self, state: RBMState, /) -> UpdateInput | None:
        previous_values = {}
        for name, value in vars(self).items():
            previous_value = getattr(state, name)
            if value is None or np.array_equal(value, previous_value):
                continue
            if np.shape(value) != np.shape(previous_value):
                raise InputError(
                    f"The input has the shape {np.shape(value)}, and the model now needs {np.shape(previous_value)}."
                )
            previous_values[name] = previous_value
        if not previous_values:
            return None
        for name in previous_values:
            setattr(state, name, getattr(self, name))
        state.on_input_changed()
        return UpdateInput(**previous_values)


@dataclass
class Paint(Edit[RBMState]):
    """Set the pixels under `stroke` to `intensity`, or mark them as unknown if it is None."""

    stroke: Stroke
    intensity: float | None
    label = "Draw"

    @override
    def apply(self, state: RBMState, /) -> UpdateInput | None:
        height, width = state.canvas.shape
        stroke_mask = np.zeros((height, width), np.bool_)
        stroke_mask.flat[self.stroke.find_covered_cells(width, height)] = True
        if self.intensity is None:
            edit = UpdateInput(known_mask=state.known_mask & ~stroke_mask, mode=RBMMode.COMPLETE)
        else:
            canvas = np.where(stroke_mask, np.float32(self.intensity), state.canvas)
            edit = UpdateInput(canvas, known_mask=state.known_mask | stroke_mask)

        if state.mode is RBMMode.GENERATE:
            # Painting on a generated image clamps only the stroke, and erasing it clamps everything else.
            edit.mode = RBMMode.COMPLETE
            if state.training_run.is_blank:  # it has nothing to complete with
                edit.mode = RBMMode.DRAW
                stroke_mask[:] = True
            if self.intensity is None:
                edit.canvas = _get_generated_image(state)
                edit.known_mask = ~stroke_mask
            else:
                edit.known_mask = stroke_mask
        return edit.apply(state)


@dataclass
class SwitchMode(Edit[RBMState]):
    """Change the mode. If COMPLETE has nothing to do, mask half of the canvas, and fill a blank one with an image."""

    mode: RBMMode
    label = "Switch activity"
    marks_modified = False

    @override
    def apply(self, state: RBMState, /) -> UpdateInput | None:
        edit = UpdateInput(mode=self.mode)
        if self.mode is RBMMode.DRAW:
            edit.known_mask = np.ones_like(state.known_mask)
            edit.denoise = False
        elif self.mode is RBMMode.COMPLETE and state.known_mask.all() and not state.denoise:
            edit.known_mask = create_half_mask(state.rbm.shape, "bottom")
            if not state.canvas.any():
                edit.canvas = _choose_example_image(state)
        return edit.apply(state)


class ShowNextImage(Edit[RBMState]):
    """Put the next training image on the canvas, or a generated one if the training set is empty."""

    label = "Take another picture"
    marks_modified = False

    @override
    def apply(self, state: RBMState, /) -> UpdateInput | None:
        images = state.training_set.images[:_MAX_CYCLED_IMAGES]
        if len(images):
            current_index = np.flatnonzero((images == state.canvas).all(axis=(1, 2))).max(initial=-1)
            image = images[(current_index + 1) % len(images)]
        else:
            for _ in range(_FRAMES_BETWEEN_GENERATED_IMAGES):
                state.sampler.advance()
            image = _get_generated_image(state)
        known_mask = state.known_mask
        if known_mask.all():
            known_mask = create_half_mask(state.rbm.shape, "bottom")
        return UpdateInput(image, known_mask, denoise=False).apply(state)


class AddNoise(Edit[RBMState]):
    """Corrupt the canvas, and set it up for denoising."""

    label = "Add noise"
    marks_modified = False

    @override
    def apply(self, state: RBMState, /) -> UpdateInput | None:
        canvas = state.canvas
        rng = np.random.default_rng([state.seed, state.frame_count])
        if state.rbm.is_gaussian:
            noisy_canvas = (canvas + rng.normal(0, _GAUSSIAN_NOISE_STD, canvas.shape)).clip(0, 1)
        else:
            noisy_canvas = np.where(rng.random(canvas.shape) < _FLIP_PROBABILITY, 1 - canvas, canvas)
        known_mask = np.ones(canvas.shape, np.bool_)
        return UpdateInput(noisy_canvas.astype(np.float32), known_mask, denoise=True).apply(state)


@dataclass
class ClampHidden(Edit[RBMState]):
    hidden_index: int
    clamp: int  # 0, 1 or UNCLAMPED
    label = "Clamp a hidden atom"
    marks_modified = False

    @override
    def apply(self, state: RBMState, /) -> UpdateInput | None:
        check_hidden_index(state, self.hidden_index)
        hidden_clamps = state.hidden_clamps.copy()
        hidden_clamps[self.hidden_index] = self.clamp
        return UpdateInput(hidden_clamps=hidden_clamps).apply(state)


def check_hidden_index(state: RBMState, hidden_index: int) -> None:
    """The window chose `hidden_index` from a snapshot, and the model may have changed since."""
    if not 0 <= hidden_index < state.rbm.hidden_count:
        raise InputError(
            f"Hidden atom {hidden_index} no longer exists; the model has {state.rbm.hidden_count}."
        )


def _choose_example_image(state: RBMState) -> NDArray[np.float32] | None:
    if len(state.training_set):
        return state.training_set.images[-1]
    return None if state.training_run.is_blank else _get_generated_image(state)


def _get_generated_image(state: RBMState) -> NDArray[np.float32]:
    image = state.sampler.get_images()[0]
    return image if state.rbm.is_gaussian else image.round()
