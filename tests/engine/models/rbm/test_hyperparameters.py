"""The defaults that are chosen from the training set."""

from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.models.rbm.hyperparameters import resolve_hyperparameters
from engine.models.rbm.settings import TrainingSettings


def resolve_visible_type(images, **settings):
    return resolve_hyperparameters(ImageDataset(images), TrainingSettings(**settings)).visible_type


def test_digits_get_binary_units(shared_data):
    digits = load_dataset(shared_data / "mnist/t10k-images-idx3-ubyte.gz", ReadOptions(count=2000)).images
    assert resolve_visible_type(digits) == "binary"
    assert resolve_visible_type(1 - digits) == "binary"


def test_photographs_get_gaussian_units_unless_overridden(shared_data):
    portraits = load_dataset(shared_data / "orl-faces").images
    assert resolve_visible_type(portraits) == "gaussian"
    assert resolve_visible_type(portraits, visible_type="binary") == "binary"
