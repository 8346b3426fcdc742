from itertools import product

import numpy as np

from engine.models.perceptron.gates import GATE_OUTPUTS, INPUT_PAIRS, is_linearly_separable
from engine.models.perceptron.neuron import Neuron


def test_separability_matches_exhaustive_search_over_neurons():
    parameter_grid = product(np.arange(-2, 2.5, 0.5), repeat=3)
    realizable_functions = {tuple(Neuron(*parameters).predict(INPUT_PAIRS)) for parameters in parameter_grid}
    all_functions = set(product((0, 1), repeat=4))

    separable_functions = {
        targets for targets in all_functions if is_linearly_separable(INPUT_PAIRS, targets)
    }
    assert separable_functions == realizable_functions
    assert all_functions - realizable_functions == {GATE_OUTPUTS["xor"], GATE_OUTPUTS["xnor"]}


def test_equal_inputs_are_separable_only_if_their_targets_agree():
    inputs = np.array([[0, 1], [1, 1], [1, 1], [1, 0]])
    assert is_linearly_separable(inputs, (0, 1, 1, 0))
    assert not is_linearly_separable(inputs, (0, 1, 0, 0))
