import pytest

from engine.models.ising.model import WeightPattern
from engine.runtime.edits import Setting, SetValue
from engine.runtime.history import History
from engine.scenes.ising.edits import FillWeights, SetWeight
from tests.support.reference_models import load_preset


class CounterState:
    def _validate_count(self, count):
        if count < 0:
            raise ValueError(count)
        return count

    count = Setting(
        validate=_validate_count, on_change=lambda state: state.observed_counts.append(state.count)
    )

    def __init__(self):
        self.observed_counts = []
        self.count = 0


def test_oldest_entries_are_dropped_at_capacity():
    simulation = load_preset("equal-weights")
    history = History(simulation, capacity=int(2.5 * simulation.network.weights.nbytes))
    for weight in (2, 3, 4, 5):
        history.apply(FillWeights(WeightPattern.EQUAL, weight, 0))
    while history.undo_label:
        history.undo()
    assert (simulation.network.weights == 3).all()


def test_edits_of_one_gesture_are_undone_together():
    simulation = load_preset("equal-weights")
    history = History(simulation)
    history.apply(FillWeights(WeightPattern.EQUAL, 5, 0))
    for bond_index in range(3):
        history.apply(SetWeight(bond_index, 9), gesture="stroke")
    history.undo()
    assert (simulation.network.weights == 5).all()


def test_setting_is_validated_before_assignment_and_reports_undo_and_redo():
    state = CounterState()
    history = History(state)
    history.apply(SetValue(CounterState.count, 3))
    with pytest.raises(ValueError, match="-1"):
        history.apply(SetValue(CounterState.count, -1))
    history.undo()
    history.redo()
    assert state.observed_counts == [3, 0, 3]
