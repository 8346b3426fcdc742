"""Edits of an RBM's training set."""

from dataclasses import dataclass
from typing import override

import numpy as np

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.conventions import ParameterConvention
from engine.models.rbm.hyperparameters import resolve_hyperparameters
from engine.models.rbm.model import RBMModel
from engine.models.rbm.settings import TrainingSettings
from engine.models.rbm.training_run import RBMTrainingRun
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.rbm.edits.inputs import UpdateInput
from engine.scenes.rbm.edits.model import RBMMemento
from engine.scenes.rbm.state import RBMState


@dataclass
class AddImage(Edit[RBMState]):
    """Append the canvas to the training set, or overwrite the image at `replaced_index`, and clear the canvas."""

    replaced_index: int | None = None
    label = "Add picture"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        canvas = state.canvas
        if not canvas.any():
            raise InputError("The visible plane is blank. Draw something on it first.")
        if self.replaced_index is None:
            training_set = state.training_set.concatenate(ImageDataset(canvas[None]))
        else:
            _check_image_index(state, self.replaced_index)
            training_set = state.training_set.with_image(self.replaced_index, canvas)
        memento = RBMMemento(training_set, input_edit=UpdateInput(canvas=np.zeros_like(canvas)))
        return RestoreState(memento).apply(state)


@dataclass
class DeleteImage(Edit[RBMState]):
    index: int
    label = "Delete picture"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        _check_image_index(state, self.index)
        return RestoreState(RBMMemento(state.training_set.without_image(self.index))).apply(state)


@dataclass
class LabelImage(Edit[RBMState]):
    """Set one image's label. An RBM does not use labels, so training continues."""

    index: int
    text: str
    label = "Label picture"

    @override
    def apply(self, state: RBMState, /) -> LabelImage:
        _check_image_index(state, self.index)
        inverse = LabelImage(self.index, state.training_set.get_label(self.index))
        state.training_set = state.training_set.with_label(self.index, self.text)
        return inverse


@dataclass
class SetTrainingSet(Edit[RBMState]):
    """Replace the training set, or `append` to it if the image size matches.

    A model that is blank or has another image size is replaced by a blank one of the size that Train would choose.
    """

    training_set: ImageDataset
    append: bool = False
    label = "Open pictures"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        training_set = self.training_set
        has_same_shape = training_set.shape == state.rbm.shape
        if self.append and has_same_shape:
            training_set = state.training_set.concatenate(training_set)
        resizes_blank_model = state.training_run.is_blank and len(training_set) > 0
        if has_same_shape and not resizes_blank_model:
            return RestoreState(RBMMemento(training_set)).apply(state)
        settings = TrainingSettings(hidden_count=state.settings.hidden_count)
        hidden_count = resolve_hyperparameters(training_set, settings).hidden_count
        training_run = RBMTrainingRun(RBMModel.create_blank(training_set.shape, hidden_count))
        return RestoreState(RBMMemento(training_set, training_run, ParameterConvention())).apply(state)


def _check_image_index(state: RBMState, index: int) -> None:
    """The window chose `index` from a snapshot, and the training set may have changed since."""
    if not 0 <= index < len(state.training_set):
        raise InputError(
            f"Image {index + 1} no longer exists; the training set has {len(state.training_set)}."
        )
