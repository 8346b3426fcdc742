"""Saving a deep network during training, and resuming it."""

import itertools
from pathlib import Path

from engine.core.tasks import run_to_completion
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.files import load_scene, save_scene
from tests.engine.models.dbn.factories import (
    FULL_SCHEDULE,
    assert_same_weights,
    create_training_run,
    create_training_task,
    get_small_faces,
    get_trained_models,
)

FORMAT_1_PATH = Path(__file__).parents[2] / "files" / "format-1" / "deep.spindream"


def create_scheduled_simulation():
    faces = get_small_faces()
    simulation = DBNSimulation(DeepModelSet(faces.shape), faces, seed=0)
    simulation.training_run = create_training_run(faces, FULL_SCHEDULE)
    return simulation


def test_saving_and_loading_in_every_phase_gives_the_same_weights(tmp_path):
    path = tmp_path / "run.spindream"
    simulation = create_scheduled_simulation()
    interrupted_phases = set()
    while simulation.training_run.schedule:
        task = create_training_task(simulation.training_run, simulation.training_set)
        list(itertools.islice(task, 17))
        save_scene(path, Scene(PresentationSettings(), simulation))
        simulation = load_scene(path).simulation
        if simulation.training_run.phase_update_count:
            interrupted_phases.add(simulation.training_run.schedule[0])
    assert interrupted_phases == set(FULL_SCHEDULE)
    assert_same_weights(simulation.models, get_trained_models())


def test_saving_includes_the_latest_updates_without_changing_the_scene():
    simulation = create_scheduled_simulation()
    training_run = simulation.training_run
    task = create_training_task(training_run, simulation.training_set)
    while training_run.active_phase is None:
        next(task)
    attributes = vars(simulation).copy()
    run_attributes = vars(training_run).copy()

    restored = DBNSimulation.from_archive(simulation.to_archive())
    assert restored.training_run.phase_update_count == training_run.active_phase.update_count
    assert restored.training_run.phase_update_count > training_run.phase_update_count
    assert all(value is attributes[name] for name, value in vars(simulation).items())
    assert all(value is run_attributes[name] for name, value in vars(training_run).items())


def test_format_1_file_loads_completely_and_its_training_resumes():
    simulation = load_scene(FORMAT_1_PATH).simulation
    training_run = simulation.training_run
    assert set(simulation.models.networks) == set(ModelVariant)
    assert simulation.models.stack_network.layer_sizes == (12, 8)
    assert len(simulation.training_set) == 70
    assert len(simulation.support_set) == 10
    assert simulation.input_state.clamped_label == 3
    assert simulation.inference.probabilities[3] == 1
    assert training_run.phase_update_count > 0

    run_to_completion(
        training_run.train(simulation.training_set, simulation.settings, simulation.fine_tuning, seed=0)
    )
    assert simulation.models.has_2d_code
    assert not training_run.schedule
