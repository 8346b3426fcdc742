"""An RBM's parameters expressed for 0/1 units or for +-1 units. `RBMModel` itself always uses 0/1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.vartype import Vartype
from engine.models.rbm.model import RBMModel


@dataclass(frozen=True)
class ParameterConvention:
    """How the parameters are displayed and entered.

    Attributes:
        hidden_names: The names of the leading hidden units. The rest, and those named "", are unnamed.
    """

    vartype: Vartype = Vartype.BINARY
    hidden_names: tuple[str, ...] = ()

    def get_hidden_name(self, hidden_index: int) -> str:
        if hidden_index < len(self.hidden_names) and self.hidden_names[hidden_index]:
            return self.hidden_names[hidden_index]
        return f"hidden atom {hidden_index}"


class RBMParameters(NamedTuple):
    weights: NDArray[np.floating]  # (visible_count, hidden_count)
    visible_bias: NDArray[np.floating]  # (visible_count,)
    hidden_bias: NDArray[np.floating]  # (hidden_count,)

    def convert(self, source: Vartype, target: Vartype) -> RBMParameters:
        """Return the parameters that give `target` units the distribution that these give `source` units."""
        if source is target:
            return self
        return RBMParameters(
            source.convert_weights(target, self.weights),
            source.convert_fields(target, self.visible_bias, self.weights.sum(axis=1)),
            source.convert_fields(target, self.hidden_bias, self.weights.sum(axis=0)),
        )


def get_parameters(rbm: RBMModel, vartype: Vartype = Vartype.BINARY) -> RBMParameters:
    """Return copies of the parameters, converted to `vartype`."""
    parameters = RBMParameters(rbm.weights, rbm.visible_bias.copy(), rbm.hidden_bias.copy())
    return parameters.convert(Vartype.BINARY, vartype)


def get_unit_parameters(rbm: RBMModel, hidden_index: int, vartype: Vartype = Vartype.BINARY) -> RBMParameters:
    """Return copies of the parameters of the model that has only this hidden unit, converted to `vartype`."""
    parameters = RBMParameters(
        rbm.get_unit_weights(hidden_index)[:, None],
        rbm.visible_bias.copy(),
        rbm.hidden_bias[hidden_index : hidden_index + 1].copy(),
    )
    return parameters.convert(Vartype.BINARY, vartype)


def set_unit_parameters(rbm: RBMModel, hidden_index: int, parameters: RBMParameters) -> None:
    """Write one hidden unit's 0/1 `parameters`, shaped as `get_unit_parameters` returns them."""
    rbm.set_unit_weights(hidden_index, parameters.weights[:, 0])
    rbm.visible_bias[:] = parameters.visible_bias
    rbm.hidden_bias[hidden_index] = parameters.hidden_bias[0]


def update_hidden_unit(
    rbm: RBMModel,
    hidden_index: int,
    vartype: Vartype,
    weights: NDArray[np.floating] | None = None,
    bias: float | None = None,
) -> None:
    """Set a hidden unit's weights or bias, leaving every other parameter unchanged as expressed for `vartype`.

    For +-1 units this also changes the model's 0/1 biases, because their conversion depends on the weights.
    """
    parameters = get_unit_parameters(rbm, hidden_index, vartype)
    if weights is not None:
        parameters = parameters._replace(weights=weights[:, None])
    if bias is not None:
        parameters = parameters._replace(hidden_bias=np.array([bias]))
    set_unit_parameters(rbm, hidden_index, parameters.convert(vartype, Vartype.BINARY))
