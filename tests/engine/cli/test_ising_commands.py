"""`run`, `exact` and `export` on lattices and networks."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.reference_models import load_preset


def test_run_agrees_with_exact_and_with_simulation(command):
    exact_report = command("exact mixed-weights")
    report = command("run mixed-weights --sweeps 20000 --burn-in 7 --seed 4 --out samples.npy")
    assert report["converged"]
    assert report["atoms"] == 24
    assert report["energy"] == pytest.approx(exact_report["energy"], abs=4 * report["energy_error"])

    samples = np.load("samples.npy")
    np.testing.assert_allclose(samples.mean(axis=0), report["means"])
    simulation = load_preset("mixed-weights", 4)
    simulation.advance(20_007)
    np.testing.assert_array_equal(samples[-1], simulation.network.state)


def test_run_reports_nonconvergence_of_strongly_coupled_pair(command):
    Path("pair.txt").write_text("0 1 999\n")
    assert command("exact pair.txt")["log_z"] == pytest.approx(999.693147)
    assert not command("run pair.txt --sweeps 1000")["converged"]
    assert command("run pair.txt --sweeps 1000 --sampler tempering")["converged"]


def test_command_of_exported_scene_reproduces_run(command):
    report = command("export mixed-weights --seed 5 --out exported.toml")
    assert report["files"] == ["exported.toml"]
    expected = command("run mixed-weights --sweeps 1000 --burn-in 0 --seed 5")
    assert command(report["command"].removeprefix("spindream "))["means"] == expected["means"]


def test_exported_edge_list_has_same_partition_function(command):
    assert "warning" not in command("export mixed-weights --out bonds.csv")
    assert command("exact bonds.csv")["log_z"] == command("exact mixed-weights")["log_z"]
