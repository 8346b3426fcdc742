"""Manual edits of an RBM's hidden units. Values are in the state's `convention`."""

from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.core.errors import InputError
from engine.core.masks import Stroke
from engine.core.schema import validate_number
from engine.models.rbm.conventions import (
    RBMParameters,
    get_unit_parameters,
    set_unit_parameters,
    update_hidden_unit,
)
from engine.runtime.edits import Edit, RestoreState
from engine.scenes.rbm.edits.inputs import check_hidden_index
from engine.scenes.rbm.edits.model import replace_model
from engine.scenes.rbm.state import RBMState


@dataclass(frozen=True)
class _UnitMemento:
    """One hidden unit's 0/1 parameters. Converting them to +-1 and back would not restore them exactly.

    Attributes:
        reference_visible_bias: The visible biases just after the edit. Restoring preserves any change that
            training has made to them since.
    """

    hidden_index: int
    parameters: RBMParameters
    reference_visible_bias: NDArray[np.floating]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.parameters) + self.reference_visible_bias.nbytes

    def capture(self, state: RBMState, /) -> Self:
        parameters = get_unit_parameters(state.rbm, self.hidden_index)
        return type(self)(self.hidden_index, parameters, self._compute_restored_visible_bias(state))

    def restore(self, state: RBMState, /) -> None:
        parameters = self.parameters._replace(visible_bias=self._compute_restored_visible_bias(state))
        set_unit_parameters(state.rbm, self.hidden_index, parameters)
        state.on_weights_changed()

    def _compute_restored_visible_bias(self, state: RBMState) -> NDArray[np.floating]:
        return self.parameters.visible_bias + (state.rbm.visible_bias - self.reference_visible_bias)


@dataclass
class SetUnitParameters(Edit[RBMState]):
    """Set a hidden unit's weights, shape (visible_count,), or its bias. Training may continue meanwhile."""

    hidden_index: int
    weights: NDArray[np.floating] | None = None
    bias: float | None = None
    label = "Change a bias"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        check_hidden_index(state, self.hidden_index)
        bias = None if self.bias is None else validate_number(self.bias, "A bias")
        rbm = state.rbm
        previous_parameters = get_unit_parameters(rbm, self.hidden_index)
        update_hidden_unit(rbm, self.hidden_index, state.convention.vartype, self.weights, bias)
        state.on_weights_changed()
        return RestoreState(_UnitMemento(self.hidden_index, previous_parameters, rbm.visible_bias.copy()))


@dataclass
class PaintUnitWeights(Edit[RBMState]):
    """Set the weights between a hidden unit and the pixels under `stroke`."""

    hidden_index: int
    stroke: Stroke
    weight: float
    label = "Paint weights"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        check_hidden_index(state, self.hidden_index)
        height, width = state.rbm.shape
        weights = get_unit_parameters(state.rbm, self.hidden_index, state.convention.vartype).weights[:, 0]
        weights[self.stroke.find_covered_cells(width, height)] = validate_number(self.weight, "A weight")
        return SetUnitParameters(self.hidden_index, weights).apply(state)


class AddHiddenUnit(Edit[RBMState]):
    label = "Add a hidden atom"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        hidden_count = state.rbm.hidden_count
        if hidden_count >= limits.MAX_HIDDEN_UNITS:
            raise InputError(f"An RBM may have up to {limits.MAX_HIDDEN_UNITS} hidden atoms.")
        rbm = state.rbm.with_hidden_units(np.arange(hidden_count), added_count=1)
        return replace_model(state, state.training_run.with_model(rbm))


@dataclass
class RemoveHiddenUnit(Edit[RBMState]):
    hidden_index: int
    label = "Remove a hidden atom"

    @override
    def apply(self, state: RBMState, /) -> RestoreState[RBMState]:
        index = self.hidden_index
        check_hidden_index(state, index)
        if state.rbm.hidden_count == 1:
            raise InputError("An RBM needs at least one hidden atom.")
        convention = state.convention
        rbm = state.rbm.copy()
        # For +-1 units, zeroing the weights first removes their contribution to the 0/1 visible biases.
        update_hidden_unit(rbm, index, convention.vartype, weights=np.zeros(rbm.visible_count))
        rbm = rbm.with_hidden_units(np.delete(np.arange(rbm.hidden_count), index))
        hidden_names = convention.hidden_names[:index] + convention.hidden_names[index + 1 :]
        return replace_model(
            state, state.training_run.with_model(rbm), replace(convention, hidden_names=hidden_names)
        )
