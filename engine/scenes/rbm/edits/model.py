"""Edits that replace the model: training and resetting. Undo keeps the replaced one."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self, override

from engine.core.errors import DivergenceError, InputError
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.conventions import ParameterConvention
from engine.models.rbm.model import RBMModel
from engine.models.rbm.training_run import RBMTrainingRun
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.rbm.edits.inputs import UpdateInput
from engine.scenes.rbm.state import DEFAULT_HIDDEN_COUNT, RBMState


@dataclass(frozen=True)
class RBMMemento:
    """Values for some parts of an `RBMState`; None omits a part. Restoring a model or images stops training."""

    training_set: ImageDataset | None = None
    training_run: RBMTrainingRun | None = None
    convention: ParameterConvention | None = None
    input_edit: UpdateInput | None = None

    @property
    def nbytes(self) -> int:
        images = None if self.training_set is None else self.training_set.images
        return sum(
            value.nbytes for value in (images, self.training_run, self.input_edit) if value is not None
        )

    def capture(self, state: RBMState, /) -> Self:
        input_edit = None
        if self.input_edit or self.training_run:  # a model of another size clears the input
            input_edit = UpdateInput(state.canvas, state.known_mask, state.hidden_clamps)
        return type(self)(
            training_set=None if self.training_set is None else state.training_set,
            training_run=state.training_run if self.training_run else None,
            convention=state.convention if self.convention else None,
            input_edit=input_edit,
        )

    def restore(self, state: RBMState, /) -> None:
        changes_images = (
            self.training_set is not None and self.training_set.images_id != state.training_set.images_id
        )
        if self.training_run or changes_images:
            with suppress(DivergenceError):  # the run stops nevertheless
                state.stop_training()
        if self.training_set is not None:
            state.training_set = self.training_set
            state.invalidate_analysis()
        if self.convention:
            state.convention = self.convention
        if self.training_run:
            state.training_run = self.training_run
            state.reset_samplers()
        if self.input_edit:
            self.input_edit.apply(state)


def replace_model(
    state: RBMState, training_run: RBMTrainingRun, convention: ParameterConvention | None = None
) -> RestoreState[RBMState]:
    """Install `training_run`, and `convention` if given. Return the inverse edit."""
    return RestoreState(RBMMemento(training_run=training_run, convention=convention)).apply(state)


@dataclass
class Train(Edit[RBMState]):
    """Start training a new model or a copy of the current one. By default `trains_from_scratch` decides."""

    from_scratch: bool | None = None
    label = "Train"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        state.stop_training()
        from_scratch = state.trains_from_scratch if self.from_scratch is None else self.from_scratch
        if from_scratch:
            training_run = state.training_run.with_new_model(state.training_set, state.settings, state.seed)
            inverse = replace_model(state, training_run, ParameterConvention())
        else:
            inverse = replace_model(state, state.training_run.copy())
        try:
            self._start(state)
        except InputError, DivergenceError:
            inverse.apply(state)
            raise
        return inverse

    def _start(self, state: RBMState) -> None:
        state.start_training()


class TrainOnce(Train):
    """Run a single update, and record its positive and negative phase for display."""

    label = "Train one update"

    @override
    def _start(self, state: RBMState) -> None:
        state.start_training()
        state.training_run.train_single_update()
        state.reset_samplers()


class Reset(Edit[RBMState]):
    """Restore the initial model, or a blank one if the image size has changed. The training set is kept."""

    label = "Reset"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        state.frame_count = 0
        training_run, convention = state.initial_state
        if training_run.rbm.shape == state.rbm.shape:
            return replace_model(state, training_run.copy(), convention)
        blank_rbm = RBMModel.create_blank(state.rbm.shape, DEFAULT_HIDDEN_COUNT)
        return replace_model(state, RBMTrainingRun(blank_rbm), ParameterConvention())
