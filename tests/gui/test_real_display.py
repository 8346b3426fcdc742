"""An end-to-end test of the installed command, in an X window with real mouse and keyboard events."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageColor, ImageGrab
from scipy import ndimage

from engine.scenes.files import load_scene, save_scene
from gui import theme

# The first spin is clamped up, and at this temperature the second follows the sign of the bond.
TWO_SPIN_SCENE = """
speed = 100
[model]
kind = "network"
atoms = 2
positions = [[0, 0], [1, 0]]
bonds = [[0, 1, 1]]
clamps = [[0, 1]]
temperature = 0.1
"""
TIMEOUT_SECONDS = 90
MIN_SPIN_AREA = 2000  # pixels

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="requires Xvfb and xdotool"
)


@pytest.fixture
def display():
    """The display name of a new virtual X server."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {TIMEOUT_SECONDS} s"
        time.sleep(0.1)


def find_spin_centers(display, color):
    """Return the (x, y) centers of the large screen regions of `color`, from left to right."""
    screenshot = np.array(ImageGrab.grab(xdisplay=display))
    mask = (screenshot == ImageColor.getrgb(color)).all(axis=2)
    labels, region_count = ndimage.label(mask)
    spin_labels = [label for label in range(1, region_count + 1) if (labels == label).sum() > MIN_SPIN_AREA]
    return sorted((round(x), round(y)) for y, x in ndimage.center_of_mass(mask, labels, spin_labels))


def run_xdotool(display, arguments):
    subprocess.run(["xdotool", *arguments.split()], env=os.environ | {"DISPLAY": display}, check=True)


def test_dragging_bond_negative_flips_spin_and_is_saved(display, tmp_path):
    spec_path = tmp_path / "pair.toml"
    archive_path = tmp_path / "pair.spindream"
    spec_path.write_text(TWO_SPIN_SCENE)
    save_scene(archive_path, load_scene(spec_path))

    command = [str(Path(sys.executable).with_name("spindream")), archive_path.name]
    environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    process = subprocess.Popen(command, env=environment, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    try:
        wait_until(lambda: len(find_spin_centers(display, theme.LIGHT.up)) == 2)
        (left_x, y), (right_x, _) = find_spin_centers(display, theme.LIGHT.up)
        x = (left_x + right_x) // 2
        run_xdotool(display, f"mousemove {x} {y} sleep 0.2 mousedown 1")
        run_xdotool(display, f"mousemove {x} {y + 40} sleep 0.1 mousemove {x} {y + 90} sleep 0.1 mouseup 1")
        wait_until(lambda: len(find_spin_centers(display, theme.LIGHT.down)) == 1)

        run_xdotool(display, "search --onlyvisible --name Spindream windowfocus --sync sleep 0.3 key ctrl+s")
        wait_until(lambda: load_scene(archive_path).simulation.network.weights[0] == -2)

        run_xdotool(display, "sleep 0.3 key ctrl+q")
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()
    finally:
        process.kill()
