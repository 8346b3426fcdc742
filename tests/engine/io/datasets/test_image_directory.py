"""Datasets with one file per image."""

import numpy as np
import pytest
from PIL import Image

from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions


def write_uniform_image(path, intensity, shape=(4, 4)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full(shape, round(255 * intensity), np.uint8)).save(path)


@pytest.fixture
def image_directory(tmp_path):
    """Four images in three subdirectories, two hidden files, and one file that is not an image."""
    write_uniform_image(tmp_path / "s2/9.BMP", 0.2)
    write_uniform_image(tmp_path / "s2/10.png", 0.4, shape=(8, 12))
    write_uniform_image(tmp_path / "s10/1.png", 0.6)
    write_uniform_image(tmp_path / "żółw/1.png", 1)
    write_uniform_image(tmp_path / ".cache/1.png", 0)
    (tmp_path / "s2/._9.BMP").write_bytes(b"\0")
    (tmp_path / "README").write_text("Four squares")
    return tmp_path


def test_directory_is_read_in_natural_order_and_labeled_by_subdirectory(image_directory):
    dataset = load_dataset(image_directory)

    assert dataset.images.shape == (4, 4, 4)
    assert dataset.images.mean(axis=(1, 2)) == pytest.approx([0.2, 0.4, 0.6, 1])
    assert dataset.labels.tolist() == ["s2", "s2", "s10", "żółw"]
    assert [message.partition(":")[0] for message in dataset.skipped_files] == ["README"]


def test_count_option_selects_the_first_images(image_directory):
    assert load_dataset(image_directory, ReadOptions(count=3)).labels.tolist() == ["s2", "s2", "s10"]


def test_directory_without_subdirectories_has_no_labels(image_directory):
    assert load_dataset(image_directory / "s2").labels is None


def test_list_of_files_keeps_its_order_and_has_no_labels(image_directory):
    paths = [image_directory / "s10/1.png", image_directory / "s2/9.BMP"]

    dataset = load_dataset(paths, ReadOptions(size=(1, 1)))

    assert dataset.images.ravel() == pytest.approx([0.6, 0.2])
    assert dataset.labels is None


def test_exception_from_progress_callback_cancels_loading(image_directory):
    def cancel_at_third_file(completed_count, total_count):
        if (completed_count, total_count) == (2, 5):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        load_dataset(image_directory, progress=cancel_at_third_file)


def test_orl_faces_are_labeled_by_subject_and_downscaled_by_4(shared_data):
    directory = shared_data / "orl-faces"
    with Image.open(directory / "s1/2.pgm") as image:
        expected_image = np.asarray(image).reshape(28, 4, 23, 4).mean(axis=(1, 3)) / 255

    dataset = load_dataset(directory)

    assert dataset.labels.tolist() == [f"s{subject}" for subject in range(1, 41) for _ in range(10)]
    np.testing.assert_allclose(dataset.images[1], expected_image, atol=1e-5)
