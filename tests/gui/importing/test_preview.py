"""Importing by drag and drop, by pasting and from the menu, mostly through the preview dialog."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton

from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.scenes.files import load_scene, save_scene
from engine.scenes.presets import find_scene
from gui.importing.preview import ImportPreviewDialog
from gui.widgets.images import create_intensity_image
from gui.widgets.number_fields import Slider

CHECK_BOX_INDICATOR = QPoint(7, 9)
CLASS_NAMES = ("=1+1", "gâteau")
IMAGE_COUNT = 30


@pytest.fixture
def image_directory(tmp_path):
    """Random 40 x 20 images in one subdirectory per class, and one file that is not an image."""
    directory = tmp_path / "ζώα"
    rng = np.random.default_rng(0)
    for index in range(IMAGE_COUNT):
        path = directory / CLASS_NAMES[index % 2] / f"{index}.PNG"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (20, 40), np.uint8)).save(path)
    (directory / "README").write_text("Random images")
    return directory


@pytest.fixture
def paste(driver):
    """A function that puts text or an array of intensities on the clipboard, and triggers Paste."""
    clipboard = QApplication.clipboard()

    def paste_contents(contents):
        if isinstance(contents, str):
            clipboard.setText(contents)
        else:
            clipboard.setImage(create_intensity_image(contents))
        driver.trigger_menu_action("Paste")

    yield paste_contents
    clipboard.clear()


def get_preview_error(driver):
    return driver.preview.error_banner.message_label.text()


def test_dropped_directory_is_imported_as_load_dataset_would_and_can_be_extended(driver, image_directory):
    driver.drop_files(image_directory)
    preview = driver.preview
    form = preview.form
    assert preview.summary_label.text().startswith("30 pictures of 40×20, with 2 labels: =1+1")
    assert preview.warning_list.toPlainText().startswith("README: not a")

    preview.crop_view.roi.setSize((20, 10))
    width_field, height_field = form.size_fields["size"]
    driver.type_into(width_field, "10")
    driver.type_into(height_field, "5")
    driver.click(form.check_boxes["invert"], CHECK_BOX_INDICATOR)
    driver.click(form.threshold_slider, QPoint(form.threshold_slider.width() // 3, 5))
    threshold = form.threshold_slider.value() / Slider.STEP_COUNT
    options = ReadOptions(size=(10, 5), crop=(0, 0, 50, 50), invert=True, threshold=threshold)
    expected_images = load_dataset(image_directory, options).images
    np.testing.assert_array_equal(preview.dataset.images, expected_images)
    driver.accept_preview()
    np.testing.assert_array_equal(driver.snapshot.training_set.images, expected_images)
    assert set(driver.snapshot.training_set.labels) == set(CLASS_NAMES)

    # Individual files are appended, at the size of the existing images.
    driver.drop_files(*sorted(image_directory.rglob("?.PNG")))
    width_field, _ = driver.preview.form.size_fields["size"]
    assert not width_field.isEnabled()
    driver.accept_preview()
    assert driver.snapshot.training_set.images.shape == (40, 5, 10)

    # Canceling leaves the training set unchanged.
    driver.drop_files(image_directory)
    driver.preview.reject()
    driver.wait_until_idle()
    assert len(driver.snapshot.training_set.images) == 40


def test_error_for_ambiguous_pasted_table_names_the_control(driver, paste):
    driver.open_preset("draw")
    paste("1\t0\t1\t1\t0\r\n0\t1\t0\t0\t1\r\n")
    label_column_box = driver.preview.form.combo_boxes["label_column"]
    assert "“Label column” first" in get_preview_error(driver)
    assert label_column_box.isVisible()
    assert not driver.preview.accept_button.isEnabled()

    driver.select_option(label_column_box, "last")
    driver.accept_preview()

    assert driver.snapshot.training_set.images[0].tolist() == [[1, 0], [1, 1]]
    assert driver.snapshot.training_set.labels.tolist() == ["0", "1"]


def test_pasted_photograph_of_sketch_becomes_white_strokes(driver, paste):
    side = 640
    line_y = 330
    drawing = Image.new("L", (side, side), 255)
    ImageDraw.Draw(drawing).line((100, line_y, 540, line_y), fill=170, width=5)
    uneven_lighting = np.linspace(0.4, 0.9, side)
    driver.open_preset("draw")

    paste(np.asarray(drawing) / 255 * uneven_lighting)
    driver.click(driver.preview.form.check_boxes["sketch"], CHECK_BOX_INDICATOR)
    driver.accept_preview()

    canvas = driver.snapshot.canvas
    line_row = len(canvas) * line_y // side
    assert canvas[line_row, 8:-8].min() > 0.8
    assert canvas.mean() < 0.04


def test_pasted_scene_and_edge_list_open_but_url_is_not_fetched(driver, paste, mirror):
    paste('[model]\nkind = "network"\natoms = 5')
    assert driver.snapshot.layout.spin_count == 5
    assert driver.window.windowTitle().startswith("Pasted scene")

    paste("source\ttarget\tweight\n0\t6\t-1,5\n")
    assert driver.query_simulation(lambda simulation: simulation.network.weights.tolist()) == [-1.5]

    mime_data = QMimeData()
    mime_data.setUrls([QUrl(f"http://127.0.0.1:{mirror.server_port}/cat.png")])
    driver.window.file_menu.drop_handler.handle_mime_data(mime_data)
    assert "no file, picture" in driver.error_messages.pop()
    assert mirror.requested_names == []


def test_failed_download_succeeds_on_retry(driver, mirror, monkeypatch):
    monkeypatch.setattr("engine.io.datasets.downloads._RETRY_COUNT", 0)
    driver.open_preset("draw")
    assert mirror.requested_names == []
    valid_files = mirror.files
    mirror.files = dict.fromkeys(valid_files)  # None makes the server disconnect
    driver.trigger_menu_action("MNIST…")
    assert "Is this computer online?" in get_preview_error(driver)

    mirror.files = valid_files
    driver.click(driver.preview.retry_button)
    driver.press_key(Qt.Key.Key_Return)

    np.testing.assert_allclose(driver.snapshot.training_set.images * 255, mirror.pixels, atol=1e-3)


def test_dropped_scene_reports_its_referenced_files(driver, tmp_path):
    save_scene(tmp_path / "model.spindream", load_scene(find_scene("stripes")))
    (tmp_path / "scene.toml").write_text('[model]\nkind = "rbm"\nmachine = "model.spindream"')

    driver.drop_files(tmp_path / "scene.toml")

    assert "also read model.spindream" in driver.read_notice("read")


def test_choosing_label_file_cancels_pending_accept(driver, image_directory, tmp_path, monkeypatch):
    label_path = tmp_path / "labels.txt"
    label_path.write_text("cat\n" * IMAGE_COUNT)

    def choose_label_file(*_):
        driver.wait_until_idle()  # the load finishes while the file dialog is open
        return str(label_path), ""

    monkeypatch.setattr(QFileDialog, "getOpenFileName", choose_label_file)
    driver.open_preset("draw")
    accepted_datasets = []
    preview = ImportPreviewDialog(
        driver.workspace, driver.window.session, image_directory, accepted_datasets.append
    )
    preview.open()

    preview.accept_button.click()
    driver.click(preview.form.label_file_button)

    assert accepted_datasets == []
    assert preview.dataset.labels.tolist() == ["cat"] * IMAGE_COUNT

    # A change while the dialog is closing must not start another load.
    preview.reject()
    preview.form.label_file_button.click()
    assert driver.window.session.is_synchronized


def test_label_file_is_matched_by_name_once_its_column_is_chosen(driver, answer, tmp_path):
    directory = tmp_path / "pets"
    directory.mkdir()
    for file_name in ("a.png", "b.png"):
        Image.new("L", (4, 4)).save(directory / file_name)
    label_path = tmp_path / "labels.csv"
    label_path.write_text("file,kind,split\nb.png,dog,test\na.png,cat,train\nc.png,fox,test\n")
    driver.open_preset("draw")
    driver.drop_files(directory)

    answer(label_path)
    driver.click(driver.preview.form.label_file_button)
    assert "choose with “Label name”" in get_preview_error(driver)

    QTest.keyClicks(driver.preview.form.text_fields["label_name"], "kind")
    assert driver.preview.warning_list.toPlainText().endswith("no image was found for c.png")

    driver.accept_preview()
    assert driver.snapshot.training_set.labels.tolist() == ["cat", "dog"]


@pytest.mark.parametrize("model", ["rbm", "dbn"])
def test_table_dropped_on_trained_model_is_read_by_heading(driver, command, tmp_path, model):
    ratings = np.random.default_rng(0).integers(0, 2, (20, 12))
    table = np.vstack([list("abcdefghijkl"), ratings])
    np.savetxt(tmp_path / "ratings.csv", table, fmt="%s", delimiter=",")
    np.savetxt(tmp_path / "reversed.csv", table[:, ::-1], fmt="%s", delimiter=",")
    np.savetxt(tmp_path / "incomplete.csv", table[:, :9], fmt="%s", delimiter=",")
    command(
        f"train ratings.csv --shape 12x1 --model {model} --hidden 4 --epochs 1 --without-images --out model.spindream"
    )
    driver.open_file(tmp_path / "model.spindream")

    driver.drop_files(tmp_path / "incomplete.csv")
    assert "has 9 columns, and the model expects 12" in get_preview_error(driver)
    assert not driver.preview.accept_button.isEnabled()
    driver.preview.reject()

    driver.drop_files(tmp_path / "reversed.csv")
    driver.accept_preview()
    np.testing.assert_array_equal(driver.snapshot.training_set.images[:, 0], ratings)


def test_ambiguous_playground_table_offers_its_interpretations(driver, tmp_path):
    rows = [f"{index % 5},{index % 3},{1 + index % 2}" for index in range(20)]
    path = tmp_path / "points.csv"
    path.write_text("\n".join(["0,1,2", *rows]))
    driver.open_preset("circles")

    driver.drop_files(path)
    dialog = QApplication.activeModalWidget()
    assert "may number the columns or be an example" in dialog.findChild(QLabel).text()

    buttons_by_text = {button.text(): button for button in dialog.findChildren(QPushButton)}
    driver.click(buttons_by_text["It is an example"])
    assert driver.workspace.inspector.source_label.text() == "points.csv: 21 examples"
