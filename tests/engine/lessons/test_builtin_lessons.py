"""The scenes and numerical claims of the built-in lessons."""

import numpy as np
import pytest

from engine.lessons.loading import find_lesson
from engine.lessons.session import LessonSession
from engine.scenes import presets


@pytest.fixture
def lesson():
    return find_lesson(presets.find_scene("magnets"))


def test_pretrained_weights_are_the_fallback_for_untrained_steps(lesson):
    session = LessonSession()

    def open_step(title):
        return session.open_step(lesson, lesson.get_step_index(title))

    classification_step = open_step("Recognition")
    assert classification_step.uses_fallback
    assert classification_step.update_report().metrics["answer"] == "happy"

    rbm = open_step("Daydreams").runner.simulation.rbm
    first_layer = open_step("Codes of codes").runner.simulation.models.stack[0]
    np.testing.assert_array_equal(first_layer.weights, rbm.weights)


@pytest.mark.parametrize(("images_per_class", "expected_accuracy"), [(1, 0.8), (3, 0.9)])
def test_few_shot_accuracy_matches_lesson_text(lesson, images_per_class, expected_accuracy):
    step = lesson.steps[lesson.get_step_index("A name is enough")]
    step = step.model_copy(update={"model": {"names": images_per_class}})
    simulation = lesson.build_scene(step).simulation
    models = simulation.models

    classifier = models.fit_few_shot_classifier(simulation.support_set, simulation.variant)
    codes = models.networks[simulation.variant].encode(simulation.training_set.images)
    accuracy = np.mean(classifier.predict(codes) == simulation.training_set.labels)

    assert accuracy == pytest.approx(expected_accuracy, abs=0.04)
