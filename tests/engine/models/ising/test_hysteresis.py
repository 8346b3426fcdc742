import numpy as np
import pytest

from engine.models.ising.hysteresis import STEPS_PER_CYCLE, HysteresisConfig, measure_loop


def test_measurements_of_rectangular_loop():
    step_indices = np.arange(STEPS_PER_CYCLE)
    fields = HysteresisConfig().compute_fields(step_indices)
    is_falling = step_indices < STEPS_PER_CYCLE // 2
    magnetizations = np.sign(fields + np.where(is_falling, 0.49, -0.49))

    loop = measure_loop(np.column_stack([fields, magnetizations]))

    assert loop.area == pytest.approx(2, abs=0.05)
    assert loop.remanence == pytest.approx(1, abs=0.05)
    assert loop.coercive_field == pytest.approx(0.5, abs=0.05)
