import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.runtime.history import History
from engine.scenes.playground.edits import (
    AddPoint,
    ChangeLayerCount,
    ChangeSettings,
    ErasePoints,
    ResizeLayer,
    RestartTraining,
    SetWeight,
)
from engine.scenes.playground.simulation import PlaygroundSimulation
from tests.support.reference_models import load_preset

EDITS = [
    *(ChangeSettings({"data": source}) for source in ("xor", "blobs", "points")),
    *(ChangeSettings({key: 0.5}) for key in ("test_share", "dropout", "noise")),
    ChangeSettings({"features": ["x1*x2"]}),
    ChangeLayerCount(-1),
    ChangeLayerCount(1),
    ResizeLayer(layer_index=1, delta=-1),
    ResizeLayer(layer_index=1, delta=1),
    AddPoint(position=(0.5, 0.5), class_index=2),
    ErasePoints(center=(0.0, 0.0), radius=0.3),
    SetWeight(layer_index=1, unit_index=0, source_index=0, value=3.0),
    RestartTraining(),
]


def test_restart_restores_initial_parameters_until_seed_changes():
    simulation = load_preset("circles")
    # An edit before training changes the initial parameters; the later ones do not.
    SetWeight(layer_index=1, unit_index=2, source_index=0, value=7.0).apply(simulation)
    initial_parameters = simulation.network.get_parameter_vector()
    simulation.advance(3)

    for edit in (ChangeSettings({"rate": 0.2, "method": "plain", "data": "moons"}), RestartTraining()):
        edit.apply(simulation)
        np.testing.assert_array_equal(simulation.network.get_parameter_vector(), initial_parameters)
        simulation.advance(3)
        SetWeight(layer_index=1, unit_index=0, source_index=None, value=1.0).apply(simulation)

    RestartTraining(use_next_seed=True).apply(simulation)
    assert not np.isin(simulation.network.get_parameter_vector(), initial_parameters).any()


@given(edits=st.lists(st.sampled_from(EDITS), max_size=6))
def test_any_edit_sequence_can_be_drawn_saved_and_undone(edits):
    simulation = load_preset("circles")
    ChangeSettings({"count": 40}).apply(simulation)
    original_settings = simulation.settings
    original_dataset = simulation.dataset
    history = History(simulation)
    for edit in edits:
        history.apply(edit)
        simulation.advance(1)
        thumbnails = simulation.create_snapshot().evaluation.thumbnails
        assert len(thumbnails) == len(simulation.network.layer_sizes)

    restored = PlaygroundSimulation.from_archive(simulation.to_archive())
    np.testing.assert_array_equal(
        restored.network.get_parameter_vector(), simulation.network.get_parameter_vector()
    )

    while history.undo_label:
        history.undo()
    assert simulation.settings == original_settings
    assert simulation.dataset is original_dataset
