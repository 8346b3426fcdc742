import numpy as np
import pytest

from engine.models.perceptron.gates import INPUT_PAIRS
from engine.models.perceptron.geometry import compute_active_polygon, compute_boundary_segment
from engine.models.perceptron.neuron import Neuron


@pytest.mark.parametrize(("threshold", "output"), [(-1e12, 1), (1, 0)])
def test_subnormal_weights_give_constant_output_and_no_boundary(threshold, output):
    neuron = Neuron(1e-320, 0, threshold)
    assert neuron.predict(INPUT_PAIRS).tolist() == [output] * 4
    assert compute_boundary_segment(neuron, half_length=1) is None

    polygon = compute_active_polygon(neuron)
    assert np.isfinite(polygon).all()
    assert len(polygon) == (4 if output else 0)
