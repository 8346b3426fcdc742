"""Error messages for invalid lesson files."""

import pytest

from engine.core.errors import InputError
from engine.lessons.loading import find_lesson
from main import main

FIRST_STEP = '[[steps]]\ntitle = "A"\nscene = "star"\n'
TWO_STEPS = FIRST_STEP + '[[steps]]\ntitle = "B"\n'
RBM_STEP = FIRST_STEP.replace("star", "one-image")

# Each test id maps to the lesson's text and a pattern that the error message must match.
INVALID_LESSONS = {
    "no-steps": ("steps = []", "at least 1"),
    "too-many-steps": (FIRST_STEP * 201, "at most 200"),
    "no-scene": ('[[steps]]\ntitle = "A"', r"step 1 \(“A”\): needs a scene"),
    "unknown-key": (FIRST_STEP + "pointt = 1", "did you mean 'point'"),
    "duplicate-title": (FIRST_STEP + FIRST_STEP, "step 2 .*step 1 has the same title"),
    "unknown-preset": (FIRST_STEP.replace("star", "stra"), "did you mean 'star'"),
    "scene-outside-directory": (FIRST_STEP.replace("star", "../other.toml"), "outside"),
    "unknown-model-key": (FIRST_STEP + "model = { atomz = 1 }", "did you mean 'atoms'"),
    "misspelled-metric": (FIRST_STEP + 'text = "<enrgy>"', "did you mean 'energy'"),
    "metric-of-another-kind": (FIRST_STEP + 'text = "<accuracy>"', "no metric named 'accuracy'"),
    "empty-condition": (
        FIRST_STEP + 'challenge = { task = "", goal = { energy = {} } }',
        "should be a value",
    ),
    "unknown-setting": (FIRST_STEP + "set = { seed = 1 }", "'seed' cannot be set"),
    "string-for-number": (FIRST_STEP + 'set = { temperature = "hot" }', "temperature: should be a number"),
    "unknown-activity": (RBM_STEP + 'set = { activity = "drem" }', "set: activity: .*did you mean 'dream'"),
    "stack-with-own-scene": (FIRST_STEP + "stack = true", "has a scene of its own"),
    "unknown-source-step": (TWO_STEPS + 'continues = "C"', "no earlier step"),
    "stack-without-rbm": (TWO_STEPS + "stack = true", "should be of kind 'rbm', not 'spins'"),
    "metric-missing-from-fallback": (
        TWO_STEPS + 'otherwise = "xor"\ntext = "<energy>"',
        "step 2 .*no metric named 'energy'",
    ),
}


@pytest.mark.parametrize(("text", "message_pattern"), INVALID_LESSONS.values(), ids=INVALID_LESSONS.keys())
def test_invalid_lesson_is_rejected_on_loading(write_lesson, text, message_pattern):
    with pytest.raises(InputError, match=f"lesson.toml: .*{message_pattern}"):
        find_lesson(write_lesson(text))


def test_command_line_reports_invalid_lesson(write_lesson, capsys):
    path = write_lesson(FIRST_STEP + FIRST_STEP)
    assert main([str(path)]) == 2
    assert "step 2" in capsys.readouterr().err
