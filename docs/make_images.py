"""Regenerates the gallery's thumbnails, the manual's screenshots and the README's animation.

Usage: python -m docs.make_images [PRESET ...] [tour]

With no arguments, everything is regenerated. Otherwise only the named presets' thumbnails are, and the
animation if `tour` is given.
"""

import importlib
import os
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from engine.runtime.scene import Scene
from engine.scenes import presets
from engine.scenes.files import load_scene
from engine.scenes.registry import get_package_name
from gui.exporting.recorder import GIFRecorder
from gui.shell.application import create_window
from gui.widgets.banner import NoticeArea
from tests.support.driver import Driver, start_driver

DOCS_DIRECTORY = Path(__file__).parent
THUMBNAIL_SIDE = 132
SCREENSHOT_SIZE = (1280, 720)
ANIMATION_SIZE = (800, 400)


def render_thumbnail(preset_name: str) -> QImage:
    """Render a preset with the module of `docs.thumbnails` that is named after its kind's package."""
    simulation = load_scene(presets.find_scene(preset_name)).simulation
    module = importlib.import_module(f"docs.thumbnails.{get_package_name(simulation.kind)}")
    image = module.render_thumbnail(preset_name, simulation)
    if image.width() > THUMBNAIL_SIDE:
        transformation = Qt.TransformationMode.SmoothTransformation
    else:
        transformation = Qt.TransformationMode.FastTransformation  # keeps enlarged pixels sharp
    return image.scaled(THUMBNAIL_SIDE, THUMBNAIL_SIDE, Qt.AspectRatioMode.IgnoreAspectRatio, transformation)


def make_thumbnails(preset_names: list[str]) -> None:
    """Save the thumbnails of the named presets, or of all if `preset_names` is empty."""
    for preset in presets.list_presets():
        if not preset_names or preset.name in preset_names:
            preset.thumbnail_path.parent.mkdir(exist_ok=True)
            render_thumbnail(preset.name).save(str(preset.thumbnail_path))


def make_screenshots(application: QApplication) -> None:
    driver = start_driver(create_window(application), SCREENSHOT_SIZE)
    window = driver.window

    def save_screenshot(file_name: str, delay_seconds: float) -> None:
        driver.wait(delay_seconds)
        window.grab().save(str(DOCS_DIRECTORY / file_name))

    save_screenshot("lattice.png", delay_seconds=6)

    driver.open_preset("spirals")
    save_screenshot("gradient-descent.png", delay_seconds=4)

    driver.open_file(presets.find_scene("magnets"))
    window.lesson_controller.go_to_step(4)
    save_screenshot("lessons.png", delay_seconds=8)
    window.lesson_controller.leave_lesson()

    window.set_dark_mode(True)
    driver.open_preset("faces")
    driver.train()
    save_screenshot("rbm.png", delay_seconds=2)
    window.session.close()


def make_animation(application: QApplication) -> None:
    """Record a lattice, an RBM that learns faces, and a deep net that classifies a drawing."""
    driver = start_driver(create_window(application), preset="faces")
    window = driver.window
    window.set_dark_mode(False)

    # Compile the kernels and load the scenes first, so that the recording has no pauses.
    driver.wait_until_idle()
    driver.train()
    scenes = {name: load_scene(presets.find_scene(name)) for name in ("mixed-weights", "faces", "face-stack")}
    window.setFixedSize(*ANIMATION_SIZE)

    _show_viewport_only(driver, "mixed-weights", scenes, speed=8)
    driver.wait(4)
    hidden_notices = NoticeArea()  # keeps the recorder's own notice out of the recording
    recorder = GIFRecorder(window, DOCS_DIRECTORY / "tour.gif", window.session, hidden_notices)
    driver.wait(2)

    _show_viewport_only(driver, "faces", scenes, speed=8)
    driver.wait(0.6)
    for _ in range(2):  # starts and then stops training, whose changing weights dominate the file size
        driver.workspace.inspector.train_button.click()
        driver.wait(1.6)

    _show_viewport_only(driver, "face-stack", scenes, speed=4)
    _draw_sad_face(driver)
    driver.wait(1.2)

    recorder.stop()
    driver.wait_until_idle()
    window.session.close()


def _show_viewport_only(driver: Driver, preset_name: str, scenes: dict[str, Scene], speed: float) -> None:
    window = driver.window
    window.setUpdatesEnabled(False)
    window.documents.show_scene(presets.find_scene(preset_name), scenes[preset_name])
    for widget in (
        window.gallery,
        window.menuBar(),
        window.transport,
        window.status_bar,
        driver.workspace.tabs,
        driver.workspace.sidebar,
    ):
        widget.hide()
    driver.wait_until_idle()
    window.setUpdatesEnabled(True)
    window.session.post(lambda runner: runner.set_speed(speed))


def _draw_sad_face(driver: Driver) -> None:
    head = _create_arc((0.5, 0.5), radius=0.42, degrees=(90, 450), point_count=19)
    left_eye = _create_arc((0.36, 0.4), radius=0.02, degrees=(90, 270), point_count=2)
    right_eye = _create_arc((0.64, 0.4), radius=0.02, degrees=(90, 270), point_count=2)
    mouth = _create_arc((0.5, 0.85), radius=0.22, degrees=(140, 40), point_count=6)

    viewport = driver.workspace.viewport
    canvas = viewport.visible_canvas
    driver.click(viewport.clear_button)
    for stroke in (head, left_eye, right_eye, mouth):
        points = [canvas.get_cell_center(x, y) for x, y in (stroke * canvas.image.width()).tolist()]
        for start_point, end_point in pairwise(points):
            driver.drag(canvas, start_point, end_point)
            driver.wait(0.03)


def _create_arc(
    center: tuple[float, float], radius: float, degrees: tuple[int, int], point_count: int
) -> NDArray[np.float64]:
    """Return (x, y) points as fractions of the canvas, with y increasing downward."""
    center_x, center_y = center
    angles = np.radians(np.linspace(*degrees, point_count))
    return np.column_stack([center_x + radius * np.cos(angles), center_y - radius * np.sin(angles)])


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    names = sys.argv[1:]
    make_thumbnails(names)
    if not names:
        make_screenshots(application)
    if not names or "tour" in names:
        make_animation(application)


if __name__ == "__main__":
    main()
