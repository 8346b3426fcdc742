"""For every scene kind, the window and the command line produce identical results from the same seed.

The window divides the steps into slices by wall-clock time, so each case first runs the window, and then runs
the command for the same number of steps. Each `run_*` function returns the two results.
"""

from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.scenes.files import load_scene
from engine.scenes.registry import SIMULATION_KINDS

SEED = 7
IMAGE_SCENE_TEMPLATE = """
[model]
kind = "{kind}"
size = [12, 12]
data = "faces.npz"
training = {{ epochs = 3, hidden = 8 }}
"""


def open_scene(driver, name):
    driver.show_preset(name, SEED)
    driver.wait_until_idle()


def play_until(driver, condition):
    """Play at full speed until `condition(simulation)` is true or the scene pauses itself, and then pause."""
    driver.set_full_speed()
    if not driver.frame.is_playing and not driver.query_simulation(condition):
        driver.press_key(Qt.Key.Key_Space)
    driver.wait_until(lambda: driver.query_simulation(condition) or not driver.frame.is_playing)
    driver.window.session.set_playing(False)


def complete_sweep(simulation):
    if simulation.update_index > 0:
        simulation.advance(1 - simulation.update_index * simulation.min_step)


def get_window_arrays(driver):
    return driver.query_simulation(lambda simulation: simulation.export_arrays())


def load_command_arrays():
    return load_scene(Path("out.spindream")).simulation.export_arrays()


def run_sampling(driver, command, preset):
    open_scene(driver, preset)
    play_until(driver, lambda simulation: simulation.sweep_count > 20)
    driver.query_simulation(complete_sweep)
    sweep_count = driver.query_simulation(attrgetter("sweep_count"))
    command(f"run {preset} --sweeps 2 --burn-in {sweep_count - 2} --seed {SEED} --out out.npy")
    return get_window_arrays(driver)["state"], np.load("out.npy")[-1]


def run_recall(driver, command, preset):
    open_scene(driver, preset)
    play_until(driver, attrgetter("is_finished"))
    window_energy = driver.query_simulation(lambda simulation: simulation.observables[0])
    window_state = get_window_arrays(driver)["state"]
    report = command(f"recall {preset} --seed {SEED} --out out.npy")
    command_state = np.load("out.npy")[0]
    return (window_energy, window_state > 0), (report["energy"], command_state > 0)


def run_learning(driver, command, preset, get_update_count):
    open_scene(driver, preset)
    play_until(driver, lambda simulation: get_update_count(simulation) > 30)
    update_count = driver.query_simulation(get_update_count)
    report = command(f"learn {preset} --updates {update_count} --seed {SEED} --out out.spindream")
    assert report["updates"] == update_count

    window_arrays = get_window_arrays(driver)
    command_arrays = load_command_arrays()
    # The window's Boltzmann machine can already be sampling for its next update.
    window_arrays.pop("state", None)
    command_arrays.pop("state", None)
    return window_arrays, command_arrays


def open_image_scene(driver, command, kind):
    command("convert faces --count 60 --size 12x12 --out faces.npz")
    Path("scene.toml").write_text(IMAGE_SCENE_TEMPLATE.format(kind=kind))
    open_scene(driver, "scene.toml")


def run_rbm_training(driver, command):
    open_image_scene(driver, command, "rbm")
    driver.train()
    command(f"train faces.npz --hidden 8 --epochs 3 --seed {SEED} --out out.spindream")
    return get_window_arrays(driver), load_command_arrays()


def run_dbn_training(driver, command):
    open_image_scene(driver, command, "deep")
    training_card = driver.workspace.inspector.training_card
    driver.type_into(training_card.layer_size_field, "8")
    driver.click(training_card.add_layer_button)
    driver.wait_until(lambda: not driver.snapshot.training.is_running)
    command(
        f"train faces.npz --model dbn --fine-tune none --hidden 8 --epochs 3 --seed {SEED} --out out.spindream"
    )
    return get_window_arrays(driver), load_command_arrays()


CASES_BY_KIND = {
    "spins": partial(run_sampling, preset="phase-transition"),
    "necker": partial(run_sampling, preset="necker-cube"),
    "hopfield": partial(run_recall, preset="hopfield-faces"),
    "boltzmann": partial(
        run_learning, preset="three-bars", get_update_count=attrgetter("weight_update_count")
    ),
    "perceptron": partial(run_learning, preset="perceptron-xor", get_update_count=attrgetter("step_count")),
    "feedforward": partial(
        run_learning, preset="circles", get_update_count=attrgetter("training_run.trainer.update_count")
    ),
    "landscape": partial(run_learning, preset="landscape", get_update_count=attrgetter("step_count")),
    "rbm": run_rbm_training,
    "deep": run_dbn_training,
}


@pytest.mark.parametrize("kind", SIMULATION_KINDS)
def test_window_and_command_line_produce_identical_results(driver, command, kind):
    window_result, command_result = CASES_BY_KIND[kind](driver, command)
    assert driver.query_simulation(attrgetter("kind")) == kind
    np.testing.assert_equal(window_result, command_result)
