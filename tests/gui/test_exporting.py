"""Export of figures, tables, recordings and scene data from the window."""

import base64
import csv
import io
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
import shiboken6
from PIL import Image, ImageSequence
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QTableView, QWidget

from engine.io.csv_export import write_csv
from engine.io.datasets.faces import generate_faces
from engine.scenes.files import load_scene
from gui.exporting.csv_export import extract_rows, has_tabular_data
from gui.exporting.figure_dialog import ExportFormat
from gui.exporting.figures import render_svg
from gui.exporting.recorder import GIFRecorder
from gui.shell.view_discovery import find_views
from gui.widgets.live_plot import LivePlot
from gui.widgets.pixel_canvas import PixelCanvas
from gui.widgets.tile_grid import TileGrid
from main import main
from tests.gui.helpers import get_first_preset_names_by_kind

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
XLINK_NAMESPACE = "{http://www.w3.org/1999/xlink}"


@pytest.fixture
def export_view(driver, answer, tmp_path):
    """A function that exports the view whose name starts with a prefix, and returns the file's path."""

    def export_view(name_prefix, export_format):
        def choose_view_and_format(dialog):
            [item] = dialog.view_list.findItems(name_prefix, Qt.MatchFlag.MatchStartsWith)
            dialog.view_list.setCurrentItem(item)
            dialog.format_buttons[export_format].click()

        answer(choose_view_and_format, tmp_path / "figure")
        driver.trigger_menu_action("Export a figure")
        return tmp_path / f"figure.{export_format.name.lower()}"

    return export_view


def load_embedded_image(svg_path):
    [element] = ElementTree.parse(svg_path).iter(f"{SVG_NAMESPACE}image")
    encoded_png = element.get(f"{XLINK_NAMESPACE}href").removeprefix("data:image/png;base64,")
    return Image.open(io.BytesIO(base64.b64decode(encoded_png)))


def test_plot_exports_data_to_csv_and_axis_labels_to_svg(driver, export_view):
    driver.open_panel("history")
    driver.wait_until(lambda: len(driver.snapshot.curve) > 3)
    driver.pause()

    with export_view("Magnetisation", ExportFormat.CSV).open(encoding="utf-8-sig") as stream:
        header, *rows = csv.reader(stream)
    assert header == ["series", "sweep", "magnetisation"]
    np.testing.assert_array_equal(np.array(rows)[:, 1:].astype(float), driver.snapshot.curve[:, ::2])

    svg_path = export_view("Magnetisation", ExportFormat.SVG)
    labels = {element.text.strip() for element in ElementTree.parse(svg_path).iter(f"{SVG_NAMESPACE}text")}
    assert {"sweep", "magnetisation"} <= labels
    assert "non-scaling-stroke" not in svg_path.read_text()  # many viewers render it far too thick


def test_canvas_is_exported_without_interpolation(driver, export_view):
    driver.open_preset("draw")
    driver.draw([[(3, 3), (20, 12)]])
    canvas = driver.workspace.viewport.visible_canvas
    intensities = driver.snapshot.canvas
    QApplication.sendEvent(canvas, QEvent(QEvent.Type.Leave))  # hides the brush outline

    pixels = np.asarray(Image.open(export_view("Visible plane", ExportFormat.PNG)).convert("L"))
    driver.read_notice("export", "Close")
    assert pixels.shape == (3 * canvas.height(), 3 * canvas.width())
    for (row, column), intensity in np.ndenumerate(intensities):
        x, y = (canvas.get_cell_center(column, row) * 3).toPoint().toTuple()
        assert np.abs(pixels[y - 3 : y + 3, x - 3 : x + 3] - 255 * intensity).max() <= 1

    embedded_image = load_embedded_image(export_view("Visible plane", ExportFormat.SVG))
    scale = embedded_image.width // intensities.shape[1]
    assert scale > 10
    expected_pixels = 255 * np.kron(intensities, np.ones((scale, scale)))
    np.testing.assert_allclose(embedded_image.convert("L"), expected_pixels, atol=1)


def test_csv_has_bin_centers_linear_values_and_escaped_formulas(qapp, tmp_path):
    plot = LivePlot("@x", "y", "")
    plot.getAxis("left").setLogMode(True)
    plot.add_histogram("red", name="=1+1").setData([-2, 0, 2], [1, 2])
    path = tmp_path / "plot.csv"
    write_csv(path, extract_rows(plot))
    assert path.read_text("utf-8-sig") == "series,'@x,y\n'=1+1,-1.0,10.0\n'=1+1,1.0,100.0\n"


@pytest.mark.parametrize("preset", get_first_preset_names_by_kind().values())
def test_every_scene_kind_exports_svg_and_rectangular_tables(driver, preset):
    driver.open_preset(preset)
    views = list(find_views(driver.workspace).values())
    viewport, panel_page, *_ = views
    for view in (viewport, panel_page):
        elements = list(ElementTree.fromstring(render_svg(view)).iter())
        assert len(elements) > 5
    for view in filter(has_tabular_data, views):
        row_lengths = {len(row) for row in extract_rows(view)}
        assert len(row_lengths) == 1


@pytest.mark.parametrize("preset", ["too-fast", "xor", "xor-by-hand"])
def test_every_chart_of_gradient_descent_scenes_has_data(driver, preset):
    driver.open_preset(preset)
    driver.pause()
    _viewport, _panel_page, *views = find_views(driver.workspace).values()
    charts = [view for view in views if not isinstance(view, PixelCanvas | TileGrid) and view.height() > 60]
    assert charts
    for chart in charts:
        assert has_tabular_data(chart)
        assert len(extract_rows(chart)) > 1


def test_height_map_exports_loss_at_each_position(driver):
    driver.open_preset("too-fast")
    map_view = driver.workspace.map_view
    driver.wait_until(lambda: map_view.height_map)
    _header, *rows = extract_rows(map_view)
    x, y, loss = np.array(rows).T
    np.testing.assert_allclose(loss, x**2 + y**2, atol=1e-3)


def test_series_names_come_from_adjacent_legend(driver):
    driver.open_preset("hopfield-faces")
    plot = driver.open_panel("recall").overlap_plot
    driver.wait_until(lambda: len(extract_rows(plot)) > 1)
    assert {"happy", "sad"} <= {row[0] for row in extract_rows(plot)}


def test_weight_table_cells_are_exported_as_floats(driver):
    driver.open_preset("xor")
    driver.open_panel("weights")
    [table] = [view for view in find_views(driver.workspace).values() if isinstance(view, QTableView)]
    header, *rows = extract_rows(table)
    assert header[1] == "neuron 1"
    assert {type(cell) for row in rows for cell in row[1:]} == {float}


def test_anomalies_are_identified_by_file_name(driver, tmp_path):
    stripes = np.indices((32, 32)).sum(axis=0) // 4 % 2
    for index, image in enumerate([*generate_faces(5, 3).images, stripes]):
        Image.fromarray((255 * image).astype(np.uint8)).save(tmp_path / f"scan {index}.png")
    driver.open_preset("name-the-moods")
    driver.drop_files(tmp_path)
    driver.accept_preview()
    panel = driver.open_panel("anomalies")
    driver.wait_until(lambda: panel.tiles.tile_count == 6)

    _header, top_row, *_ = extract_rows(find_views(driver.workspace)["Anomalies"])
    assert top_row[0] == "scan 5.png"
    panel.tiles.tile_hovered.emit(0)
    assert driver.window.status_bar.hover_label.text().startswith("scan 5.png: strangeness")


def test_recording_captures_changes_and_is_written_when_scene_changes(driver, answer, tmp_path):
    driver.open_preset("phase-transition")
    answer(tmp_path / "first")
    driver.trigger_menu_action("Record the stage")
    driver.wait(0.5)
    driver.read_notice("recording", "Stop and save")
    distinct_frames = set()
    duration_ms = 0
    with Image.open(tmp_path / "first.gif") as animation:
        for frame in ImageSequence.Iterator(animation):
            distinct_frames.add(frame.convert("RGB").tobytes())
            duration_ms += frame.info["duration"]
    assert len(distinct_frames) > 1
    assert duration_ms >= 500

    answer(tmp_path / "second")
    driver.trigger_menu_action("Record the stage")
    driver.open_preset("star")
    assert (tmp_path / "second.gif").exists()
    assert "recording" not in driver.window.notices.banners


def test_recording_deleted_view_writes_no_file(driver, tmp_path):
    path = tmp_path / "recording.gif"
    view = QWidget()
    shiboken6.delete(view)
    GIFRecorder(view, path, driver.window.session, driver.window.notices).stop()
    driver.wait_until_idle()
    assert not path.exists()


def test_exported_arrays_edge_list_and_spec_load_and_copied_command_runs(
    driver, answer, tmp_path, monkeypatch
):
    expected_weights = [-50, 99]
    driver.open_preset("three-atoms")
    for menu_text in ("Export arrays", "Export an edge list", "Export the set-up"):
        answer(tmp_path / "my net")
        driver.trigger_menu_action(menu_text)
    assert np.load(tmp_path / "my net.npz")["weights"].tolist() == expected_weights
    for file_name in ("my net.csv", "my net.toml"):
        assert load_scene(tmp_path / file_name).simulation.network.weights.tolist() == expected_weights

    driver.read_notice("export", "Copy the command")
    _program, *arguments = shlex.split(QApplication.clipboard().text())
    QApplication.clipboard().clear()
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 0
