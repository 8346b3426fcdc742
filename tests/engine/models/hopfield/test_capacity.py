import numpy as np
import pytest

from engine.core.tasks import run_to_completion
from engine.models.hopfield.capacity import CapacityConfig, estimate_capacity, measure_recall_rates
from engine.models.hopfield.memories import LearningRule


def measure_recall_rate(rule, noise, criterion, load):
    config = CapacityConfig(spin_count=200, noise=noise, cue_count=20)
    near_rate, exact_rate = run_to_completion(measure_recall_rates(rule, config, load, seed=0))
    return exact_rate if criterion == "exact" else near_rate


@pytest.mark.parametrize(
    ("rule", "noise", "criterion", "load"),
    [
        (LearningRule.HEBB, 0, "near", 0.1),
        (LearningRule.STORKEY, 0, "exact", 0.25),
        (LearningRule.PSEUDO_INVERSE, 0, "exact", 0.95),
        (LearningRule.PSEUDO_INVERSE, 0.05, "near", 0.5),
    ],
)
def test_recall_succeeds_below_theoretical_capacity(rule, noise, criterion, load):
    assert measure_recall_rate(rule, noise, criterion, load) >= 0.9


@pytest.mark.parametrize(
    ("rule", "noise", "criterion", "load"),
    [
        (LearningRule.HEBB, 0, "near", 0.25),
        (LearningRule.STORKEY, 0, "exact", 0.55),
        (LearningRule.PSEUDO_INVERSE, 0.05, "near", 1.0),
    ],
)
def test_recall_fails_above_theoretical_capacity(rule, noise, criterion, load):
    assert measure_recall_rate(rule, noise, criterion, load) <= 0.25


def test_capacity_is_interpolated_between_loads():
    capacity = estimate_capacity(loads=np.array([0.1, 0.2, 0.3]), recall_rates=np.array([1, 0.75, 0.25]))
    assert capacity == pytest.approx(0.25)


def test_capacity_is_unknown_while_recall_succeeds():
    assert estimate_capacity(loads=np.array([0.1, 0.2]), recall_rates=np.ones(2)) is None
