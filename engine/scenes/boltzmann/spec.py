"""The `[model]` table of a Boltzmann machine scene.

A pattern is a string of "1" and "0", with spaces between its rows. An input can also have "?" for unspecified.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from engine.core.errors import InputError
from engine.core.schema import BoundedFloat, StrictModel, Temperature, validate_model
from engine.core.vartype import Vartype
from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT
from engine.models.boltzmann.inputs import DEFAULT_INPUT_STRENGTH, InputMode, InputPattern
from engine.models.boltzmann.machine import MAX_UNIT_COUNT, Connectivity, create_machine, detect_connectivity
from engine.models.boltzmann.task import MAX_PATTERN_COUNT, Goal, TrainingTask
from engine.models.ising.layouts import GraphLayout
from engine.models.ising.model import SpinNetwork
from engine.scenes.boltzmann.edits import StartSampling
from engine.scenes.boltzmann.simulation import BoltzmannSimulation
from engine.scenes.boltzmann.state import BoltzmannState
from engine.scenes.ising.spec import BondList, check_bonds

_VALUE_BY_CHARACTER = {"1": 1, "0": -1, "?": 0}
_CHARACTER_BY_VALUE = {value: character for character, value in _VALUE_BY_CHARACTER.items()}
_PATTERN_CHARACTERS = "10"
_INPUT_CHARACTERS = "10?"
_DEFAULT_COMMAND_UPDATE_COUNT = 100


class _BoltzmannSpec(StrictModel):
    kind: str
    patterns: list[str] = Field(min_length=1, max_length=MAX_PATTERN_COUNT)
    hidden_count: Annotated[int, Field(alias="hidden", ge=0, le=MAX_UNIT_COUNT)] = 0
    connectivity: Annotated[Connectivity | None, Field(alias="connections")] = None
    bonds: BondList | None = None
    biases: list[BoundedFloat] | None = None
    vartype: Annotated[Vartype, Field(alias="values")] = Vartype.BINARY
    goal: Goal = None
    activity: Literal["learn", "run"] = "learn"
    temperature: Temperature = 1.0
    input: str | None = None
    input_strength: BoundedFloat = DEFAULT_INPUT_STRENGTH
    input_mode: Annotated[InputMode | None, Field(alias="input_way")] = None
    config: Annotated[BoltzmannConfig, Field(alias="learning")] = Field(default_factory=BoltzmannConfig)


def build_boltzmann(table: dict[str, Any], seed: int, base_directory: Path) -> BoltzmannSimulation:
    spec = validate_model(_BoltzmannSpec, table, "model")
    task = _build_task(spec)
    network = _build_network(spec, task.visible_count)
    if isinstance(spec.goal, float) and network.spin_count > MAX_EXACT_UNIT_COUNT:
        raise InputError(
            f"model.goal: a probability can be computed for up to {MAX_EXACT_UNIT_COUNT} atoms, "
            f"not {network.spin_count}"
        )
    simulation = BoltzmannSimulation(network, spec.temperature, seed)
    simulation.task = task
    simulation.config = spec.config

    input_values = (0,) * task.visible_count
    if spec.input:
        input_values = _parse_pattern(spec.input, task.shape, _INPUT_CHARACTERS, "model.input")
    simulation.input_pattern = InputPattern(input_values, spec.input_strength)
    if spec.activity == "learn":
        simulation.is_training = True
    else:
        StartSampling(spec.input_mode).apply(simulation)
    return simulation


def to_spec(state: BoltzmannState, archive_name: str) -> dict[str, Any]:
    """Return the `[model]` table. A machine in training gets zero weights, so that the command repeats the run."""
    task = state.task
    network = state.free_network
    if state.is_training and state.weight_update_count > 0:
        network = replace(
            network, weights=np.zeros_like(network.weights), fields=np.zeros_like(network.fields)
        )
    connectivity = None if network.weights.any() else detect_connectivity(network, task.visible_count)
    is_goal_supported = task.goal == "encoder" or network.spin_count <= MAX_EXACT_UNIT_COUNT
    return {
        "kind": "boltzmann",
        "patterns": [_format_pattern(np.where(pattern, 1, -1), task.shape) for pattern in task.patterns],
        "hidden": network.spin_count - task.visible_count,
        "values": network.vartype.value,
        "goal": task.goal if is_goal_supported else None,
        "activity": "learn" if state.is_training else "run",
        "temperature": state.temperature,
        "input": _format_pattern(state.input_pattern.values, task.shape),
        "input_strength": state.input_pattern.strength,
        "input_way": state.input_mode.value if state.input_mode else None,
        "connections": connectivity.value if connectivity else None,
        "bonds": None if connectivity else _list_bonds(network),
        "biases": network.fields.tolist() if network.fields.any() else None,
        "learning": state.config.model_dump(mode="json"),
    }


def get_reproduce_command(state: BoltzmannState, scene_name: str) -> list[str]:
    seed_arguments = ["--seed", str(state.seed)]
    if not state.is_training:
        return ["run", scene_name, "--sweeps", "1000", "--burn-in", "0", *seed_arguments]
    update_count = state.weight_update_count or _DEFAULT_COMMAND_UPDATE_COUNT
    return ["learn", scene_name, "--updates", str(update_count), *seed_arguments]


def _build_task(spec: _BoltzmannSpec) -> TrainingTask:
    first_rows = spec.patterns[0].split()
    if not first_rows:
        raise InputError("model.patterns[0]: is empty; give rows of 1 and 0, separated by spaces")
    shape = (len(first_rows), len(first_rows[0]))
    patterns = [
        _parse_pattern(text, shape, _PATTERN_CHARACTERS, f"model.patterns[{index}]")
        for index, text in enumerate(spec.patterns)
    ]
    return TrainingTask(np.array(patterns) > 0, shape, spec.goal)


def _build_network(spec: _BoltzmannSpec, visible_count: int) -> SpinNetwork:
    network = create_machine(
        visible_count, spec.hidden_count, spec.connectivity or Connectivity.ALL, spec.vartype
    )
    if spec.bonds is not None:
        if spec.connectivity:
            raise InputError("model: give either connections or bonds, not both")
        check_bonds(spec.bonds, network.spin_count)
        bonds = np.array(spec.bonds).reshape(-1, 3)
        assert isinstance(network.layout, GraphLayout)
        network.layout = replace(network.layout, edges=bonds[:, :2].astype(np.int32))
        network.weights = bonds[:, 2].copy()
    if spec.biases is not None:
        if len(spec.biases) != network.spin_count:
            raise InputError(f"model.biases: has {len(spec.biases)} entries for {network.spin_count} atoms")
        network.fields[:] = spec.biases
    return network


def _list_bonds(network: SpinNetwork) -> list[list[float]]:
    """Return [first unit, second unit, weight] for each bond."""
    _, edges = network.layout.list_bonds()
    weights = network.weights + 0.0  # adding 0.0 turns -0.0 into 0.0
    return [[*edge, weight] for edge, weight in zip(edges.tolist(), weights.tolist(), strict=True)]


def _parse_pattern(text: str, shape: tuple[int, int], allowed_characters: str, key: str) -> tuple[int, ...]:
    """Return 1, -1 or 0 for each character of `text`, in row-major order."""
    row_count, column_count = shape
    rows = text.split()
    if len(rows) != row_count or any(len(row) != column_count for row in rows):
        raise InputError(
            f"{key}: must have {row_count}×{column_count} characters like the first pattern, "
            f"with spaces between the rows, not {text!r:.40}"
        )
    characters = "".join(rows)
    invalid_characters = set(characters) - set(allowed_characters)
    if invalid_characters:
        raise InputError(
            f"{key}: has {min(invalid_characters)!r}; the valid characters are {' '.join(allowed_characters)}"
        )
    return tuple(_VALUE_BY_CHARACTER[character] for character in characters)


def _format_pattern(values: ArrayLike, shape: tuple[int, int]) -> str:
    rows = np.reshape(values, shape).tolist()
    return " ".join("".join(_CHARACTER_BY_VALUE[value] for value in row) for row in rows)


SIMULATION = BoltzmannSimulation
BUILDERS = {"boltzmann": build_boltzmann}
