"""Editing an RBM's training set, and importing images."""

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt

from engine.scenes.rbm.state import RBMMode
from tests.gui.workspaces.rbm.helpers import click_tile

CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


def test_relabel_replace_and_delete_are_undoable(driver):
    driver.open_preset("three-images")
    strip = driver.workspace.training_set_strip
    original = driver.snapshot.training_set
    click_tile(driver, strip.tiles, 1)
    driver.type_into(strip.label_field, "<i>glum")
    driver.draw([[(0, 0), (15, 0)]])
    driver.click(strip.replace_button)
    click_tile(driver, strip.tiles, 0)
    driver.click(strip.delete_button)
    edited = driver.snapshot.training_set
    assert edited.labels.tolist() == ["<i>glum", "surprised"]
    assert edited.images[0, 0].all()
    np.testing.assert_array_equal(edited.images[0, 1:], original.images[1, 1:])

    while driver.frame.undo_label:
        driver.undo()
    restored = driver.snapshot.training_set
    assert restored.images is original.images
    assert restored.labels.tolist() == original.labels.tolist()


def test_single_image_is_cropped_and_completed(driver, answer, tmp_path):
    image_path = tmp_path / "portrait.png"
    pixels = np.zeros((280, 460), np.uint8)
    pixels[:, :230] = 200
    Image.fromarray(pixels).save(image_path)
    driver.open_preset("trained-portraits")
    answer(image_path)
    driver.press_key(Qt.Key.Key_I, CONTROL)
    driver.preview.crop_view.roi.setPos(0, 0)
    driver.accept_preview()
    np.testing.assert_allclose(driver.snapshot.canvas, 200 / 255, atol=1e-3)
    assert driver.snapshot.mode is RBMMode.COMPLETE
    assert driver.snapshot.known_mask.mean() == 0.5


def test_image_directory_and_idx_file_replace_training_set(driver, answer, shared_data):
    driver.open_preset("draw")
    answer(shared_data / "orl-faces", shared_data / "mnist/t10k-images-idx3-ubyte.gz")
    driver.press_key(Qt.Key.Key_I, CONTROL | SHIFT)
    assert "README" in driver.preview.warning_list.toPlainText()
    driver.accept_preview()
    assert driver.snapshot.training_set.images.shape == (400, 28, 23)
    assert driver.snapshot.training_set.labels[-1] == "s40"

    driver.select_tool("Complete")
    driver.window.activateWindow()
    driver.wait_until_idle()
    driver.press_key(Qt.Key.Key_I, CONTROL)
    driver.accept_preview()
    assert driver.snapshot.training_set.images.shape == (10_000, 28, 28)
    assert driver.snapshot.training_set.labels[0] == "7"
