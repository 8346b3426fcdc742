import numpy as np
import pytest

from engine.core.tasks import run_to_completion
from engine.core.vartype import Vartype
from engine.models.boltzmann.machine import Connectivity, create_machine
from engine.models.boltzmann.mixing import measure_mixing_time
from engine.models.boltzmann.task import TrainingTask


@pytest.mark.parametrize("weight", [1.5, 2.5])
def test_mixing_time_of_two_spins_matches_theory(weight):
    network = create_machine(2, 0, Connectivity.ALL, Vartype.SPIN)
    network.weights[:] = weight
    task = TrainingTask(np.array([[0, 0], [1, 1]], bool), shape=(1, 2))

    mixing_time = run_to_completion(measure_mixing_time(network, task, seed=0))

    correlation_per_sweep = np.tanh(weight) ** 2
    assert mixing_time == pytest.approx(np.log(0.2) / np.log(correlation_per_sweep), rel=0.4)
