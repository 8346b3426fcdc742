"""The inference modes of the deep network workspace, checked against the engine."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF

from engine.io.array_export import write_images
from engine.models.dbn.model_set import ModelVariant
from tests.gui.workspaces.dbn.helpers import draw_sketch, open_analysis_panel
from tests.support import sketches

CHECKBOX_INDICATOR = QPoint(8, 8)  # the middle of a wide checkbox is not clickable


def test_drawn_digits_are_classified_and_clamped_label_is_generated(driver):
    def predict_probabilities(simulation):
        return simulation.models.predict_proba(simulation.canvas_image[None], ModelVariant.CLASSIFIER)[0]

    rng = np.random.default_rng(1)
    driver.open_preset("digit-stack")
    viewport = driver.workspace.viewport
    for digit in (2, 7):
        strokes = sketches.make_digit_strokes(digit, rng)
        draw_sketch(driver, sketches.scale_and_shift_strokes(strokes, 0.5, rng))
        assert viewport.output_title.text() == f"It says: {digit}"
    displayed_probabilities = viewport.output_card.probability_bars.probabilities
    expected_probabilities = driver.query_simulation(predict_probabilities)
    np.testing.assert_allclose(displayed_probabilities, expected_probabilities, atol=1e-5)

    clean_image = driver.snapshot.inference.input_image
    driver.type_into(driver.workspace.inspector.noise_slider.number_edit, "20")
    flipped_fraction = np.mean(driver.snapshot.inference.input_image != clean_image)
    assert 0.15 < flipped_fraction < 0.25

    panel = open_analysis_panel(driver, "mistakes")
    counts = panel.matrix_view.counts
    error_count = counts.sum() - counts.trace()
    assert counts.sum() == len(driver.snapshot.training_set)
    assert error_count > 0
    assert panel.tiles.tile_count == error_count

    driver.select_tool("Imagine")
    driver.click(viewport.label_bars, viewport.label_bars.get_bar_position(4))
    assert viewport.output_title.text() == "Imagining “4”"
    assert viewport.label_bars.probabilities[4] == 1
    assert driver.frame.undo_label == "Clamp a label"


def test_layers_can_be_stepped_fixed_and_clamped(driver):
    driver.open_preset("face-stack")
    driver.select_tool("Layers")
    driver.pause()
    viewport = driver.workspace.viewport
    inspector = driver.workspace.inspector
    network = driver.snapshot.models.networks[ModelVariant.STACK]
    image = driver.snapshot.inference.input_image
    for _ in range(3):  # the first click restarts the pass at the input
        driver.click(inspector.step_up_button)
    is_reached = [activations is not None for activations in driver.snapshot.inference.activations]
    assert is_reached == [True, True, False, False]
    assert driver.snapshot.inference.reconstruction is None

    driver.click(inspector.fix_code_checkbox, CHECKBOX_INDICATOR)
    fixed_layer, _ = driver.snapshot.input_state.fixed_code
    assert fixed_layer == 2
    driver.click(viewport.next_image_button)
    assert driver.snapshot.input_state.fixed_code is None
    driver.undo()

    driver.draw([[(10, 10), (100, 100)]])  # must not affect the fixed code
    for _ in range(2):
        driver.click(inspector.step_down_button)
    expected = driver.query_simulation(lambda _: network.truncate(2).reconstruct(image[None])[0])
    np.testing.assert_allclose(driver.snapshot.inference.reconstruction, expected, atol=1e-4)

    unit_index = int(driver.snapshot.inference.activations[1].argmin())
    driver.click(viewport.layer_stack, viewport.layer_stack.get_unit_position(2, unit_index))
    assert driver.snapshot.inference.activations[1][unit_index] == 1
    assert viewport.output_title.text() == f"Layer 2, atom {unit_index}"
    assert np.abs(driver.snapshot.inference.reconstruction - expected).max() > 0.01

    features_panel = open_analysis_panel(driver, "weights")
    assert [tiles.tile_count for tiles in features_panel.layer_tiles] == list(network.layer_sizes)


def test_few_shot_anomaly_detection_and_inpainting(driver, tmp_path):
    driver.open_preset("name-the-moods")
    viewport = driver.workspace.viewport
    few_shot_panel = open_analysis_panel(driver, "preferences")
    for _ in range(3):
        driver.click(few_shot_panel.add_per_class_button)
    draw_sketch(driver, sketches.make_house_strokes(np.random.default_rng(0)))
    driver.type_into(few_shot_panel.label_field, "<b>house</b>")
    assert viewport.output_title.text() == "It says: <b>house</b>"
    assert few_shot_panel.support_tiles.tile_count == 10
    open_analysis_panel(driver, "preferences")
    assert driver.snapshot.analysis.code_accuracy > driver.snapshot.analysis.pixel_accuracy
    assert "by codes" in few_shot_panel.accuracy_label.text()

    driver.select_tool("Notice")
    assert viewport.output_title.text().startswith("Strange")
    house_image = driver.snapshot.inference.input_image
    driver.click(viewport.next_image_button)
    assert viewport.output_title.text().startswith("Ordinary")

    image_directory = tmp_path / "images"
    image_directory.mkdir()
    for index, image in enumerate([*driver.snapshot.training_set.images[:5], house_image]):
        write_images(image_directory / f"{index}.png", image[None])
    driver.drop_files(image_directory)
    driver.accept_preview()
    open_analysis_panel(driver, "anomalies")
    assert driver.snapshot.analysis.order[0] == 5
    assert open_analysis_panel(driver, "related").neighbor_indices[0] == 0

    face_image = driver.snapshot.inference.input_image
    driver.select_tool("Hide")
    driver.draw([[(30, 90), (100, 90), (100, 100), (30, 100)]])
    driver.wait_until(lambda: driver.query_simulation(lambda simulation: simulation.imputation_count) > 2)
    inference = driver.snapshot.inference
    occluded_mask = ~inference.known_mask
    assert viewport.output_title.text() == "Repaired"
    assert not inference.input_image[occluded_mask].any()
    assert np.corrcoef(inference.reconstruction[occluded_mask], face_image[occluded_mask])[0, 1] > 0.5


def test_dragging_on_code_map_decodes_point_and_autoencoder_beats_pca(driver):
    driver.open_preset("face-map")
    plot = open_analysis_panel(driver, "map").plot
    scene_positions = [plot.plotItem.vb.mapViewToScene(QPointF(x, 0.2)) for x in (-1, 0, 0.8)]
    driver.drag(plot.viewport(), *map(plot.mapFromScene, scene_positions))
    _, code = driver.snapshot.input_state.fixed_code
    np.testing.assert_allclose(code, [0.8, 0.2], atol=0.05)
    expected = driver.query_simulation(lambda simulation: simulation.models.autoencoder.decode(code[None])[0])
    np.testing.assert_allclose(driver.snapshot.inference.reconstruction.ravel(), expected, atol=1e-5)

    open_analysis_panel(driver, "pca")
    autoencoder_error, pca_error = driver.snapshot.analysis.errors
    assert autoencoder_error < pca_error
