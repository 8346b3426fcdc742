"""Edits that replace the models: training, removing a layer and resetting. Undo keeps the replaced ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, override

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.inputs import InputState
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.settings import PhaseSpec
from engine.models.dbn.training_run import DBNTrainingRun
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.dbn.state import DBNState


@dataclass(frozen=True)
class DBNMemento:
    """Values for some parts of a `DBNState`; None omits a part. Restoring models or a training set stops training."""

    input_state: InputState | None = None
    training_run: DBNTrainingRun | None = None
    training_set: ImageDataset | None = None
    support_set: ImageDataset | None = None

    @property
    def nbytes(self) -> int:
        canvas = self.input_state.canvas if self.input_state else None
        images = None if self.training_set is None else self.training_set.images
        return sum(value.nbytes for value in (canvas, self.training_run, images) if value is not None)

    def capture(self, state: DBNState, /) -> Self:
        return type(self)(
            input_state=state.input_state,  # always, because `restore` adapts it to the models
            training_run=state.training_run if self.training_run else None,
            training_set=None if self.training_set is None else state.training_set,
            support_set=None if self.support_set is None else state.support_set,
        )

    def restore(self, state: DBNState, /) -> None:
        if self.training_run or self.training_set is not None:
            state.stop_training()
        previous_models = state.models
        if self.training_run:
            state.training_run = self.training_run
        if self.training_set is not None:
            state.training_set = self.training_set
        if self.support_set is not None:
            state.support_set = self.support_set
        if self.input_state:
            state.input_state = self.input_state.adapt_to(state.models)
        else:
            state.input_state = state.input_state.adapt_to(state.models, previous_models)
        state.reset_inference()


@dataclass
class Train(Edit[DBNState]):
    """Start training `schedule`, or resume the remaining phases if it is empty."""

    schedule: Sequence[PhaseSpec] = ()
    label = "Train"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        state.stop_training()
        if self.schedule:
            models = state.models.with_column_names_from(state.training_set)
            training_run = state.training_run.with_schedule(self.schedule, state.training_set, models)
        else:
            training_run = state.training_run.copy()
        inverse = RestoreState(DBNMemento(training_run=training_run)).apply(state)
        state.start_training()
        return inverse


class RemoveLayer(Edit[DBNState]):
    """Remove the top RBM, the fine-tuned models and any remaining phases."""

    label = "Remove the top layer"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        state.stop_training()
        layer_count = len(state.models.stack)
        if not layer_count:
            raise InputError("There is no layer to remove.")
        models = state.models.with_stack_top(layer_count - 1).with_calibration(
            state.training_set, ModelVariant.STACK
        )
        training_run = state.training_run.with_schedule((), state.training_set, models)
        return RestoreState(DBNMemento(training_run=training_run)).apply(state)


class Reset(Edit[DBNState]):
    """Restore the initial models and input, or empty ones if the image size has changed. The images are kept."""

    label = "Reset"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        shape = state.models.shape
        training_run, input_state = state.initial_state
        if training_run.models.shape == shape:
            memento = DBNMemento(input_state, training_run.copy())
        else:
            memento = DBNMemento(InputState.create_blank(shape), DBNTrainingRun(DeepModelSet(shape)))
        return RestoreState(memento).apply(state)
