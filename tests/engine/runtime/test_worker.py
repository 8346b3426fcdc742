import math
import threading
import time

import pytest

from engine.runtime import worker as worker_module
from engine.runtime.scene import PresentationSettings, Scene
from engine.runtime.worker import Worker
from engine.scenes.ising.edits import SetWeight
from tests.support.reference_models import load_preset

TIMEOUT_SECONDS = 60


@pytest.fixture
def worker():
    """A worker that plays a lattice at full speed."""
    worker = Worker()
    worker.open(Scene(PresentationSettings(speed=math.inf), load_preset("equal-weights")), 1)
    yield worker
    worker.close()
    assert "spindream-worker" not in [thread.name for thread in threading.enumerate()]


def wait_for_frame(worker, predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        frame = worker.take_frame()
        if frame and predicate(frame):
            return frame
        time.sleep(0.001)
    pytest.fail(f"no matching frame within {TIMEOUT_SECONDS} s")


def test_worker_equals_direct_run_and_is_idle_when_paused(worker):
    wait_for_frame(worker, lambda frame: frame.snapshot.sweep_count > 2000)
    worker.post(lambda runner: runner.set_playing(False))
    snapshot = wait_for_frame(worker, lambda frame: frame.is_idle).snapshot
    reference = load_preset("equal-weights")
    reference.advance(snapshot.sweep_count)
    assert snapshot.energy == reference.observables[0]
    time.sleep(0.05)
    assert worker.take_frame() is None


def test_worker_sleeps_at_full_speed_only_while_frame_is_overdue(worker, monkeypatch):
    def get_sweep_count():
        return worker.post(lambda runner: runner.simulation.sweep_count).result(TIMEOUT_SECONDS)

    steps_per_slice = worker.post(lambda runner: runner.simulation.steps_per_slice).result(TIMEOUT_SECONDS)
    monkeypatch.setattr(worker_module, "_FRAME_TIMEOUT_SECONDS", 3600)
    monkeypatch.setattr(worker_module, "_BACKOFF_SECONDS", 3600)  # only a command ends the sleep
    initial_count = get_sweep_count()
    wait_for_frame(worker, lambda frame: frame.snapshot.sweep_count > initial_count + 10 * steps_per_slice)

    monkeypatch.setattr(worker_module, "_FRAME_TIMEOUT_SECONDS", 0)
    initial_count = get_sweep_count()
    time.sleep(0.1)
    assert get_sweep_count() - initial_count <= steps_per_slice


def test_unexpected_error_pauses_scene_and_is_reported(worker):
    def install_failing_advance(runner):
        runner.simulation.advance = lambda step_count: 1 / 0

    worker.post(install_failing_advance)
    frame = wait_for_frame(worker, lambda frame: not frame.is_playing)
    assert "ZeroDivisionError" in worker.error_messages.get(timeout=TIMEOUT_SECONDS)
    assert frame.snapshot.layout.width == 96


def test_invalid_edit_is_reported_and_playback_continues(worker):
    worker.post(lambda runner: runner.history.apply(SetWeight(0, math.nan)))
    assert "weight must be a number" in worker.error_messages.get(timeout=TIMEOUT_SECONDS)
    assert wait_for_frame(worker, lambda frame: frame.executed_command_count == 2).is_playing
