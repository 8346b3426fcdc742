import pytest

from engine.core.errors import InputError
from engine.lessons.loading import find_lesson
from engine.lessons.persistence import PersistentLessonSession
from engine.runtime.edits import SetValue
from engine.scenes.ising.state import IsingState


@pytest.fixture
def lesson(write_lesson):
    """Step B continues step A."""
    return find_lesson(write_lesson('[[steps]]\ntitle = "A"\nscene = "star"\n[[steps]]\ntitle = "B"\n'))


def set_temperature(state, temperature):
    state.runner.history.apply(SetValue(IsingState.temperature, temperature))


def get_temperature(state):
    return state.runner.simulation.temperature


def save_progress(session):
    write = session.prepare_save(active_runner=None)
    write()


def test_corrupt_step_is_reported_and_other_steps_are_restored(lesson):
    original = PersistentLessonSession(lesson)
    set_temperature(original.open_step(lesson, 0), 7)
    set_temperature(original.open_step(lesson, 1), 8)
    save_progress(original)
    (original.directory / f"{lesson.step_keys[1]}.spindream").write_text("corrupt")

    restored = PersistentLessonSession(lesson)

    assert get_temperature(restored.open_step(lesson, 1)) == 7  # rebuilt from step A
    assert "“B” was restarted" in restored.error_messages[0]


def test_concurrent_sessions_do_not_overwrite_saved_progress(lesson):
    def load_saved_temperature():
        return get_temperature(PersistentLessonSession(lesson).open_step(lesson, 0))

    first_session = PersistentLessonSession(lesson)
    second_session = PersistentLessonSession(lesson)
    set_temperature(first_session.open_step(lesson, 0), 7)
    save_progress(first_session)
    save_progress(second_session)
    assert load_saved_temperature() == 7

    set_temperature(second_session.open_step(lesson, 0), 8)
    with pytest.raises(InputError, match="another window"):
        save_progress(second_session)
    assert load_saved_temperature() == 7
