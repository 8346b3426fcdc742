import numpy as np
import pytest

from engine.core.errors import InputError
from engine.models.boltzmann.inputs import InputMode
from engine.models.boltzmann.machine import Connectivity
from engine.runtime.history import History
from engine.scenes.boltzmann.edits import (
    AddPattern,
    RebuildMachine,
    RemovePattern,
    ResetWeights,
    SetHyperparameter,
    StartSampling,
    StartTraining,
)
from engine.scenes.ising.topology_edits import AddSpin, DeleteBond, DeleteSpin
from tests.support.reference_models import load_preset

MODE_EDITS = [
    StartSampling(InputMode.BIAS),
    StartSampling(InputMode.CLAMP),
    StartSampling(InputMode.BIAS),
    StartTraining(),
]


def test_applying_an_input_preserves_the_learned_biases():
    simulation = load_preset("three-inputs")
    expected = simulation.network.fields.copy()
    for edit in MODE_EDITS:
        edit.apply(simulation)
        np.testing.assert_allclose(simulation.free_network.fields, expected)


def test_undo_restores_the_scene_after_valid_and_rejected_edits():
    simulation = load_preset("three-inputs")
    history = History(simulation)
    expected = {name: np.copy(array) for name, array in simulation.export_arrays().items()}
    model_edits = [
        AddSpin((0, 0)),
        DeleteBond(3),
        AddPattern(np.ones(9, bool)),
        DeleteSpin(10),
        RemovePattern(0),
        ResetWeights(),
        RebuildMachine(30, Connectivity.RESTRICTED),
    ]
    invalid_edits = [
        DeleteSpin(8),  # a visible unit
        RebuildMachine(200, Connectivity.ALL),
        SetHyperparameter("rule", "exact"),  # the machine is too large to enumerate
    ]

    for edit in MODE_EDITS:
        history.apply(edit)
    for edit in model_edits:
        history.apply(edit)
        simulation.advance(300)
        simulation.create_snapshot()
    for edit in invalid_edits:
        with pytest.raises(InputError):
            history.apply(edit)
    while history.undo_label:
        history.undo()

    np.testing.assert_equal(simulation.export_arrays(), expected)
