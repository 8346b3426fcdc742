import json
from dataclasses import replace

import pytest

from engine.core.tasks import run_to_completion
from engine.scenes import presets
from engine.scenes.files import load_scene
from engine.scenes.spec_export import export_scene_spec
from main import main


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """A function that runs a command line in `tmp_path`, and returns its JSON report."""
    monkeypatch.chdir(tmp_path)

    def run(command_line):
        assert main([*command_line.removeprefix("spindream ").split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_exported_command_reproduces_training_and_can_be_resumed(run_command, tmp_path, capsys):
    scene = load_scene(presets.find_scene("race"), 4)
    simulation = scene.simulation
    simulation.task = replace(simulation.task, goal=None)
    run_to_completion(simulation.train(25))
    command_line = export_scene_spec(tmp_path / "exported.toml", scene)[0]

    report = run_command(f"{command_line} --out trained.spindream")
    assert report["divergence"] == simulation.evaluation.fit.kl_divergence
    assert run_command("learn trained.spindream --updates 5")["updates"] == 30

    assert main(["learn", "exported.toml"]) == 2  # the scene has no goal to stop at
    assert "--updates" in capsys.readouterr().err


def test_training_stops_at_the_goal_by_default(run_command):
    assert run_command("learn encoder-4-2-4")["goal_met"]
