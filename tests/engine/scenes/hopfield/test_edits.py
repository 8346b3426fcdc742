import numpy as np
import pytest

from engine.core.errors import InputError
from engine.models.hopfield.memories import LearningRule
from engine.models.ising.model import ALL_INDICES
from engine.runtime.history import History
from engine.scenes.hopfield.edits import (
    EraseCue,
    RemoveMemory,
    ResizeNetwork,
    SetLearningRule,
    ShowMemory,
    StoreMemories,
)
from engine.scenes.hopfield.spec import build_hopfield
from engine.scenes.ising.edits import SetSpins
from tests.support.reference_models import load_preset


def build_simulation(rule, *rows):
    memories = [{"picture": row} for row in rows]
    return build_hopfield({"kind": "hopfield", "rule": rule, "size": [4, 1], "memories": memories}, 0, None)


def assert_same_weights(actual, expected):
    np.testing.assert_array_equal(actual.export_arrays()["weights"], expected.export_arrays()["weights"])


@pytest.mark.parametrize("rule", LearningRule)
def test_incremental_storage_equals_batch_storage(rule):
    simulation = build_simulation(rule, "++--")
    SetSpins(ALL_INDICES, np.array([True, False, True, False])).apply(simulation)
    StoreMemories().apply(simulation)
    assert_same_weights(simulation, build_simulation(rule, "++--", "+-+-"))


@pytest.mark.parametrize("rule", LearningRule)
def test_removing_a_memory_equals_never_storing_it(rule):
    simulation = build_simulation(rule, "++--", "+-+-")
    RemoveMemory(0).apply(simulation)
    assert_same_weights(simulation, build_simulation(rule, "+-+-"))


def test_undo_restores_the_scene_after_valid_and_rejected_edits():
    simulation = load_preset("hopfield-faces")
    history = History(simulation)
    expected = {name: np.copy(array) for name, array in simulation.export_arrays().items()}
    valid_edits = [
        StoreMemories(("noisy",)),
        RemoveMemory(1),
        SetLearningRule(LearningRule.STORKEY),
        ResizeNetwork(64, 64),
        EraseCue("left"),
        ShowMemory(2),
    ]
    invalid_edits = {
        "already stored": StoreMemories(),
        "no memory 10": RemoveMemory(9),
        "not 65×64": ResizeNetwork(65, 64),
        "up to 256 memories": StoreMemories(("",) * 300, np.zeros((300, 64, 64))),
    }

    for edit in valid_edits:
        history.apply(edit)
    for message, edit in invalid_edits.items():
        with pytest.raises(InputError, match=message):
            history.apply(edit)
    for _ in valid_edits:
        history.undo()

    np.testing.assert_equal(simulation.export_arrays(), expected)
