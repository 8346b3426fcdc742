"""Edits of a deep network's training set, and of the support set for few-shot classification."""

from dataclasses import dataclass, replace
from typing import override

import numpy as np

from engine.core.errors import InputError
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.inputs import DBNMode, InputState
from engine.models.dbn.model_set import DeepModelSet
from engine.models.dbn.settings import get_sorted_classes
from engine.models.dbn.training_run import DBNTrainingRun
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.dbn.edits.models import DBNMemento
from engine.scenes.dbn.state import DBNState


@dataclass
class AddImage(Edit[DBNState]):
    """Append the canvas to the training set, and clear the canvas."""

    class_name: str = ""
    label = "Add picture"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        training_set = state.training_set.concatenate(_create_canvas_dataset(state, self.class_name))
        input_state = replace(state.input_state, canvas=np.zeros_like(state.input_state.canvas))
        return RestoreState(DBNMemento(input_state, training_set=training_set)).apply(state)


@dataclass
class SetTrainingSet(Edit[DBNState]):
    """Replace the training set, or `append` to it. Images of another size replace the whole scene."""

    training_set: ImageDataset
    append: bool = False
    label = "Open pictures"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        shape = self.training_set.shape
        if shape != state.models.shape:
            memento = DBNMemento(
                input_state=InputState.create_blank(shape),
                training_run=DBNTrainingRun(DeepModelSet(shape)),
                training_set=self.training_set,
                support_set=ImageDataset.create_empty(shape),
            )
        elif self.append:
            memento = DBNMemento(training_set=state.training_set.concatenate(self.training_set))
        else:
            memento = DBNMemento(training_set=self.training_set)
        return RestoreState(memento).apply(state)


@dataclass
class AddSupportImage(Edit[DBNState]):
    """Add the canvas to the support set as an example of `class_name`."""

    class_name: str
    label = "Name the picture"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        if not self.class_name.strip():
            raise InputError("Type a name first, such as happy.")
        return _extend_support_set(state, _create_canvas_dataset(state, self.class_name))


class AddSupportImagePerClass(Edit[DBNState]):
    """Add the next training image of each class to the support set."""

    label = "Name one of each"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        training_set = state.training_set
        indices = []
        for class_name in get_sorted_classes(training_set):
            class_indices = np.flatnonzero(training_set.filled_labels == class_name)
            used_count = np.count_nonzero(state.support_set.filled_labels == class_name)
            if used_count < len(class_indices):
                indices.append(class_indices[used_count])
        if not indices:
            raise InputError(
                "No labelled images are left to name. Draw or choose an image, and type its name."
            )
        return _extend_support_set(state, training_set.select(np.array(indices)))


class ClearSupportSet(Edit[DBNState]):
    label = "Forget the names"

    @override
    def apply(self, state: DBNState, /) -> RestoreState[DBNState]:
        return RestoreState(DBNMemento(support_set=ImageDataset.create_empty(state.models.shape))).apply(
            state
        )


def _create_canvas_dataset(state: DBNState, class_name: str) -> ImageDataset:
    if not state.canvas_image.any():
        raise InputError("The canvas is blank. Draw something, or click an image.")
    return ImageDataset(state.canvas_image[None], np.array([class_name.strip()]))


def _extend_support_set(state: DBNState, examples: ImageDataset) -> RestoreState[DBNState]:
    """Also switch to few-shot classification, so that the effect of `examples` is visible."""
    selected_variants = state.input_state.selected_variants | {DBNMode.CLASSIFY: state.unsupervised_variant}
    input_state = replace(
        state.input_state, mode=DBNMode.CLASSIFY, selected_variants=selected_variants, clamps={}
    )
    memento = DBNMemento(input_state, support_set=state.support_set.concatenate(examples))
    return RestoreState(memento).apply(state)
