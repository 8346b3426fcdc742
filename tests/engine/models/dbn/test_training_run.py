"""Validating, stopping and resuming a training schedule."""

import numpy as np
import pytest

from engine.core.errors import DivergenceError, InputError
from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.settings import PhaseKind, PhaseSpec
from engine.models.dbn.training_run import DBNTrainingRun
from engine.models.rbm.settings import TrainingSettings
from tests.engine.models.dbn.factories import (
    FULL_SCHEDULE,
    PRETRAINING,
    assert_same_weights,
    create_training_run,
    create_training_task,
    get_small_faces,
    get_trained_models,
    run_training,
    to_grayscale,
)


def stop_after_first_check(training_run, training_set):
    task = create_training_task(training_run, training_set)
    while not training_run.phase_update_count:
        next(task)
    training_run.stop()


def test_weights_do_not_depend_on_thread_count_or_interactivity():
    training_run = run_training(get_small_faces(), FULL_SCHEDULE, thread_count=2, is_interactive=True)
    assert_same_weights(training_run.models, get_trained_models())


@pytest.mark.parametrize("kind", [PhaseKind.UP_DOWN, PhaseKind.BACKPROPAGATION])
def test_stopped_fine_tuning_resumes_after_a_class_is_added(kind):
    faces = get_small_faces()
    stack = get_trained_models().with_stack_top(len(PRETRAINING))
    training_run = DBNTrainingRun(stack).with_schedule([PhaseSpec(kind=kind)], faces)
    stop_after_first_check(training_run, faces)

    run_to_completion(create_training_task(training_run, faces.with_label(0, "new")))
    [(variant, classes)] = training_run.models.classes.items()
    assert "new" in classes
    assert training_run.models.predict_proba(faces.images[:1], variant).shape == (1, 4)


def test_divergence_keeps_the_last_valid_weights():
    photographs = to_grayscale(get_small_faces())
    training_run = create_training_run(photographs, PRETRAINING)
    stop_after_first_check(training_run, photographs)

    with pytest.raises(DivergenceError, match="diverged at a learning rate of 50"):
        run_to_completion(create_training_task(training_run, photographs, TrainingSettings(learning_rate=50)))
    [rbm] = training_run.models.stack
    assert np.isfinite(rbm.weights).all()
    assert training_run.active_phase is None


@pytest.mark.parametrize(
    ("schedule", "is_labeled", "message"),
    [
        ([PhaseSpec(kind=PhaseKind.BACKPROPAGATION)], True, "Add a layer first"),
        ([*PRETRAINING, PhaseSpec(kind=PhaseKind.BACKPROPAGATION)], False, "two different labels"),
        ([PRETRAINING[0], PhaseSpec(kind=PhaseKind.UP_DOWN)], True, "two or more layers"),
        ([*PRETRAINING, PhaseSpec(kind=PhaseKind.UNROLL, unit_count=11)], True, "wider than the 10 atoms"),
        (PRETRAINING * 4, True, "up to 6 layers"),
    ],
)
def test_invalid_schedule_is_rejected_before_training(schedule, is_labeled, message):
    faces = get_small_faces()
    training_set = faces if is_labeled else ImageDataset(faces.images)
    with pytest.raises(InputError, match=message):
        create_training_run(training_set, schedule)
