from pathlib import Path

import pytest

from engine.lessons.metrics import list_metric_names, read_metrics
from engine.scenes.files import load_scene
from engine.scenes.registry import SIMULATION_KINDS

REPOSITORY_ROOT = Path(__file__).parents[3]
ARCHIVE_DIRECTORY = REPOSITORY_ROOT / "tests/engine/files/format-1"


@pytest.mark.parametrize("kind", SIMULATION_KINDS)
def test_every_metric_is_readable(kind):
    archive_name = "network" if kind == "spins" else kind
    simulation = load_scene(ARCHIVE_DIRECTORY / f"{archive_name}.spindream").simulation

    metrics = read_metrics(simulation, list_metric_names(kind))

    assert any(metrics.values())
    assert {type(value) for value in metrics.values()} <= {bool, float, str, type(None)}


@pytest.mark.parametrize("kind", SIMULATION_KINDS)
def test_every_metric_is_documented(kind):
    manual = (REPOSITORY_ROOT / "docs/lessons.md").read_text("utf-8")
    undocumented_names = [name for name in list_metric_names(kind) if f"`{name}`" not in manual]
    assert undocumented_names == []
