"""The commands that train and use deep networks."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine.cli import checkpoints
from engine.io.archive import read_archive
from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.phases.backpropagation import ClassifierFineTuning
from engine.scenes.dbn.edits.inputs import ShowImage, UpdateInput
from engine.scenes.files import load_scene
from engine.scenes.presets import find_scene
from tests.support import sketches

TRAIN_SMALL_DBN = "train digits --count 120 --model dbn --hidden 20,12 --epochs 6"
SCENE_AND_DATA = "face-stack faces --seed 1 --count 3"


def load_arrays(file_name):
    return load_scene(Path(file_name)).simulation.export_arrays()


def read_csv_rows(file_name):
    return list(csv.DictReader(Path(file_name).read_text("utf-8-sig").splitlines()))


@pytest.fixture
def simulation():
    """The face stack, showing the last image of `SCENE_AND_DATA`."""
    simulation = load_scene(find_scene("face-stack")).simulation
    ShowImage(simulation.training_set.images[2]).apply(simulation)
    return simulation


def test_classify_equals_simulation(command, simulation):
    assert command(f"classify {SCENE_AND_DATA} --out labels.csv")["error_rate"] == 0
    row = read_csv_rows("labels.csv")[2]
    assert row["label"] == simulation.predicted_class
    assert float(row["confidence"]) == pytest.approx(simulation.inference.probabilities.max(), abs=1e-5)


def test_unsupervised_commands_equal_simulation(command, simulation):
    UpdateInput(mode=DBNMode.DETECT_ANOMALIES).apply(simulation)
    expected_outputs = {
        "encode": simulation.inference.activations[-1],
        "reconstruct": simulation.inference.reconstruction,
        "anomalies": simulation.inference.anomaly_score,
    }
    for command_name, expected in expected_outputs.items():
        command(f"{command_name} {SCENE_AND_DATA} --out output.npy")
        np.testing.assert_allclose(np.load("output.npy")[2], expected, atol=1e-4, err_msg=command_name)


def test_dream_with_label_equals_simulation(command, simulation):
    command("dream face-stack --label sad --frames 4 --out frames.npy")
    UpdateInput(mode=DBNMode.GENERATE, clamped_label=2).apply(simulation)
    simulation.advance(4)
    np.testing.assert_array_equal(np.load("frames.npy")[-1], simulation.inference.reconstruction)


def test_complete_accepts_deep_network_and_encode_accepts_rbm(command):
    assert command(f"complete {SCENE_AND_DATA} --hide left --out output.npy")["hidden_pixels"] == 512
    assert command("encode trained-faces faces --count 2 --out output.npy")["numbers"] == 256


def test_small_dark_drawings_are_classified_and_ranked_by_file_name(command):
    rng = np.random.default_rng(3)
    Path("drawings").mkdir()
    for name in (*sketches.MOODS, "=house"):
        is_face = name in sketches.MOODS
        strokes = sketches.make_face_strokes(name, rng) if is_face else sketches.make_house_strokes(rng)
        intensities = sketches.render_strokes(sketches.scale_and_shift_strokes(strokes, 0.4, rng), 400, 4)
        Image.fromarray(np.uint8(255 - 230 * intensities)).save(f"drawings/{name}.png")

    command("classify face-stack drawings --out labels.csv")
    labels = {row["file"]: row["label"] for row in read_csv_rows("labels.csv")}
    assert [labels[f"{mood}.png"] for mood in sketches.MOODS] == list(sketches.MOODS)
    assert "'=house.png" in labels  # escaped, so that a spreadsheet does not evaluate it
    assert command("anomalies face-stack drawings --out scores.csv")["strangest"][0] == "=house.png"


def test_killed_run_resumes_from_checkpoint_to_same_weights(command, monkeypatch):
    command(f"{TRAIN_SMALL_DBN} --out model.spindream")
    expected_arrays = load_arrays("model.spindream")
    original_train = ClassifierFineTuning.train

    def train_and_exit(phase, *arguments):
        if phase.update_count > 2:
            raise SystemExit
        return original_train(phase, *arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(checkpoints, "CHECKPOINT_SECONDS", 0)
        patch.setattr(ClassifierFineTuning, "train", train_and_exit)
        command(f"{TRAIN_SMALL_DBN} --out model.spindream")
    assert load_scene(Path("model.spindream")).simulation.training_run.schedule == ()

    report = command("train digits --count 120 --resume --out model.spindream")
    assert not Path("model-stopped.spindream").exists()
    assert [step.partition(":")[0] for step in report["steps"]] == ["Backpropagation"]
    np.testing.assert_equal(load_arrays("model.spindream"), expected_arrays)
    command("classify model.spindream digits --count 5 --out labels.npy")
    assert np.load("labels.npy").dtype == np.int64


def test_command_of_exported_scene_reproduces_training(command):
    command("train digits --count 120 --model autoencoder --hidden 20,3 --epochs 6 --out model.spindream")
    command(command("export model.spindream --out exported.toml")["command"].removeprefix("spindream "))
    np.testing.assert_equal(load_arrays("exported-again.spindream"), load_arrays("model.spindream"))


def test_short_time_limit_still_runs_every_phase(command):
    assert (
        len(command("train digits --count 120 --model dbn --seconds 0.01 --out model.spindream")["steps"])
        == 4
    )


def test_file_saved_without_images_has_no_training_image_on_canvas(command):
    command(f"{TRAIN_SMALL_DBN} --fine-tune none --without-images --out model.spindream")
    assert not read_archive(Path("model.spindream")).arrays["canvas"].any()
