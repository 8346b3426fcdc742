"""The perceptron scene's archive and exported arrays."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from engine.core.schema import Count, Seed, StrictModel, validate_model
from engine.io.archive import Archive
from engine.models.perceptron.circuit import Circuit, NeuronParameters
from engine.models.perceptron.gates import INPUT_PAIRS
from engine.runtime.serialization import (
    ArrayMember,
    Attribute,
    dump_arrays,
    dump_description,
    load_arrays,
    load_description,
)
from engine.scenes.perceptron.state import CURVE_COLUMN_COUNT, PerceptronState


class _Description(StrictModel):
    circuit: Annotated[Circuit, Attribute()]
    initial_neurons: Annotated[tuple[NeuronParameters, ...], Field(alias="start"), Attribute()]
    seed: Annotated[Seed, Attribute()]
    step_count: Annotated[Count, Field(alias="steps"), Attribute()]
    first_comparable_step: Annotated[Count, Field(alias="edited_at"), Attribute()]


_ARRAYS = (ArrayMember("curve", "curve.points", np.float64, (None, CURVE_COLUMN_COUNT)),)


def dump_state(state: PerceptronState) -> Archive:
    return Archive(dump_description(_Description, state), dump_arrays(_ARRAYS, state))


def load_state[State: PerceptronState](state_type: type[State], archive: Archive) -> State:
    description = validate_model(_Description, archive.metadata, "state")
    # Reset assigns the initial neurons without validation, so they must form a valid circuit too.
    initial_circuit = description.circuit.model_dump() | {"neurons": description.initial_neurons}
    validate_model(Circuit, initial_circuit, "state.start")
    state = state_type(description.circuit, description.seed)
    load_description(description, state)
    load_arrays(_ARRAYS, archive, state)
    return state


def export_arrays(state: PerceptronState) -> dict[str, NDArray[np.generic]]:
    table = state.truth_table
    parameters = np.array(table.neurons)
    return {
        "weights": parameters[:, :2],
        "thresholds": parameters[:, 2],
        "inputs": INPUT_PAIRS,
        "wanted": np.array(table.targets),
        "outputs": table.outputs,
        "curve": state.curve.points,
    }
