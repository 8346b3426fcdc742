"""The commands that read images, train an RBM and use it."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine.io.datasets.faces import generate_faces
from engine.scenes.files import load_scene
from engine.scenes.presets import find_scene
from tests.support.reference_models import create_rbm_simulation, train_rbm

FACES = generate_faces(6, 0)


@pytest.fixture
def trained_model(command):
    """Write faces.npz, and train model.spindream on it."""
    command("convert faces --count 6 --out faces.npz")
    assert command("train faces.npz --out model.spindream --hidden 12 --epochs 300 --seed 2")["epochs"] == 300


def test_convert_writes_images_and_labels(command):
    command("convert faces --count 6 --out faces.npz")
    np.testing.assert_equal(dict(np.load("faces.npz")), {"images": FACES.images, "labels": FACES.labels})


def test_convert_reads_training_set_of_scene(command):
    scene_path = find_scene("three-images")
    images = load_scene(scene_path).simulation.training_set.images
    command(f"convert {scene_path} --crop 0,0,100,50 --out top.npz")
    np.testing.assert_array_equal(np.load("top.npz")["images"], images[:, : images.shape[1] // 2])
    command(f"convert {scene_path} --count 1 --out first.png")
    np.testing.assert_array_equal(np.array(Image.open("first.png")) / 255, images[0])


def test_train_and_dream_equal_simulation(command, trained_model):
    simulation = train_rbm(create_rbm_simulation(FACES.images, 2, hidden=12, epochs=300))
    command("export model.spindream --out arrays.npz")
    np.testing.assert_array_equal(np.load("arrays.npz")["weights"], simulation.rbm.weights)
    command("dream model.spindream --frames 9 --out frames.npy")
    for frame in np.load("frames.npy"):
        simulation.sampler.advance()
        np.testing.assert_array_equal(frame, simulation.sampler.get_images()[0])


@pytest.mark.parametrize(
    ("file_name", "expected_size"), [("frames.png", (98, 98)), ("frames.gif", (192, 192))]
)
def test_dream_writes_image_file(command, trained_model, file_name, expected_size):
    command(f"dream model.spindream --frames 9 --out {file_name}")
    assert Image.open(file_name).size == expected_size


def test_likelihood_of_small_model_is_exact(command, trained_model):
    report = command("likelihood model.spindream faces.npz")
    assert report["method"] == "exact"
    assert report["error"] == 0


def test_resume_adds_epochs(command, trained_model):
    assert command("train faces.npz --out model.spindream --resume --epochs 5")["epochs"] == 5
    assert load_scene(Path("model.spindream")).simulation.training_run.progress.epochs == 305


def test_complete_changes_only_masked_pixels(command, trained_model):
    mask = np.zeros((32, 32), bool)
    mask[:8, 20:] = True
    Image.fromarray(mask).save("mask.png")
    assert (
        command("complete model.spindream faces.npz --hide mask.png --out completed.npy")["hidden_pixels"]
        == 96
    )
    np.testing.assert_array_equal(np.load("completed.npy")[:, ~mask], FACES.images[:, ~mask])


def test_train_with_time_limit_on_directory_of_photographs(command, shared_data):
    report = command(f"train {shared_data / 'orl-faces'} --seconds 0.3 --out model.spindream")
    assert report["visible"] == "gaussian"
    assert report["epochs"] > 0
    assert load_scene(Path("model.spindream")).simulation.training_set.images.shape == (400, 28, 23)
