from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.models.perceptron.circuit import Circuit
from engine.models.perceptron.gates import GATE_OUTPUTS, INPUT_PAIRS
from engine.scenes.files import load_scene
from engine.scenes.perceptron.edits import SetHiddenLayer, create_gate_edit
from engine.scenes.perceptron.simulation import PerceptronSimulation
from tests.support.reference_models import load_preset

FORMAT_1_DIRECTORY = Path(__file__).parents[2] / "files" / "format-1"
MAX_STEPS = 400
PARAMETERS = st.integers(-20, 20).map(lambda tenths: tenths / 10)
NEURONS = st.tuples(PARAMETERS, PARAMETERS, PARAMETERS)


def create_simulation(gate, neuron):
    return PerceptronSimulation(
        Circuit(neurons=[neuron], targets=GATE_OUTPUTS[gate], learning_rate=0.2), seed=0
    )


@pytest.mark.parametrize("gate", ["and", "or", "nand"])
@given(neuron=NEURONS)
def test_training_converges_on_separable_gate(gate, neuron):
    simulation = create_simulation(gate, neuron)
    while not simulation.is_finished and simulation.step_count < MAX_STEPS:
        simulation.advance(1)

    w1, w2, threshold = simulation.circuit.neurons[0]
    outputs = tuple(round(w1 * x1 + w2 * x2, 9) > threshold for x1, x2 in INPUT_PAIRS)
    assert outputs == GATE_OUTPUTS[gate]


@given(neuron=NEURONS)
def test_training_on_xor_enters_detected_cycle(neuron):
    simulation = create_simulation("xor", neuron)
    simulation.advance(160)

    error_counts = simulation.curve.points[:, 1]
    assert error_counts.min() >= 1
    assert not simulation.truth_table.is_separable
    assert simulation.find_cycle_length() is not None
    assert not simulation.is_finished


def test_and_of_nand_and_or_computes_xor():
    simulation = load_preset("perceptron-xor")
    edits = [
        SetHiddenLayer(True),
        create_gate_edit(0, "nand"),
        create_gate_edit(1, "or"),
        create_gate_edit(2, "and"),
    ]
    for edit in edits:
        assert not simulation.is_solved
        edit.apply(simulation)
    assert simulation.truth_table.outputs.tolist() == [0, 1, 1, 0]


def test_xor_by_hand_preset_computes_xor():
    assert load_preset("xor-by-hand").truth_table.outputs.tolist() == [0, 1, 1, 0]


def test_format_1_archive_loads():
    simulation = load_scene(FORMAT_1_DIRECTORY / "perceptron.spindream").simulation
    assert simulation.step_count == 10
    assert simulation.gate == "xor"
    assert simulation.truth_table.find_neuron_gate(0) == "nand"
