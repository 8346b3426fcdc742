"""Scans, hysteresis and ground-state searches, in a scene and from the command line."""

import csv

import numpy as np
import pytest

from engine.core.tasks import run_to_completion
from engine.models.ising.exact import compute_exact_distribution
from engine.scenes.files import load_scene, save_scene
from engine.scenes.presets import find_scene
from main import main
from tests.support.reference_models import load_preset


def save_and_load_simulation(scene, directory):
    path = directory / "scene.spindream"
    save_scene(path, scene)
    return load_scene(path).simulation


def test_hysteresis_loop_closes_above_critical_temperature():
    simulation = load_preset("hysteresis")

    def measure_loop_area(temperature):
        simulation.temperature = temperature
        simulation.experiment_runner.start_hysteresis()
        simulation.advance(2000)
        return simulation.experiment_runner.hysteresis_loop.area

    assert measure_loop_area(temperature=1.6) > 1
    assert measure_loop_area(temperature=3.5) < 0.02


def test_scan_resumes_from_saved_file(tmp_path):
    scene = load_scene(find_scene("find-tc"))
    original = scene.simulation
    original.custom_scan_config = original.custom_scan_config.model_copy(
        update={"sweep_count": 500, "temperature_count": 7}
    )
    original.experiment_runner.start_scan()
    while len(original.experiment_runner.scan.points) < 4:
        original.run_background_slice(True)

    restored = save_and_load_simulation(scene, tmp_path)
    for simulation in (original, restored):
        while simulation.experiment_runner.run_background_slice():
            pass

    np.testing.assert_array_equal(
        restored.experiment_runner.scan.points, original.experiment_runner.scan.points
    )


def test_hysteresis_resumes_from_saved_file(tmp_path):
    scene = load_scene(find_scene("find-tc"))
    original = scene.simulation
    original.experiment_runner.start_hysteresis()
    original.advance(25)  # stops within a field step

    restored = save_and_load_simulation(scene, tmp_path)
    original.advance(33)
    restored.advance(33)

    expected_trace = original.experiment_runner.hysteresis_trace
    assert len(expected_trace) == 5
    np.testing.assert_array_equal(restored.experiment_runner.hysteresis_trace, expected_trace)


def test_scan_command_reports_critical_temperature_and_writes_points(command, tmp_path):
    report = command("scan find-tc --temperatures 2:2.6:4 --sizes 8,16 --out scan.csv")

    assert report["critical_temperature"] == pytest.approx(2.269, rel=0.015)
    lines = (tmp_path / "scan.csv").read_text().splitlines()
    rows = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(lines)]
    expected_points = [(size, temperature) for size in (8, 16) for temperature in (2, 2.2, 2.4, 2.6)]
    assert [(row["size"], row["temperature"]) for row in rows] == expected_points
    for row in rows:
        assert row["energy"] == pytest.approx(row["exact_energy"], abs=4 * row["energy_error"])


@pytest.mark.parametrize(
    "arguments",
    ["quench", "quench --temperatures 0:2:3", "find-tc --sizes 9999"],
    ids=["no temperatures", "zero temperature", "size too large"],
)
def test_scan_command_rejects_invalid_settings(arguments, tmp_path):
    assert main(["scan", *arguments.split(), "--out", str(tmp_path / "scan.csv")]) == 2


def test_anneal_command_finds_maximum_cut(command):
    report = command("anneal max-cut --seconds 0.05")

    distribution = run_to_completion(compute_exact_distribution(load_preset("max-cut").network, 1))
    assert report["energy"] == distribution.ground_energy
    assert report["cut"] == 49
    assert len(report["state"]) == 21
