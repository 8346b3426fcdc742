"""The built-in `faces` dataset: procedurally generated line drawings, white on black.

Each feature varies independently. The mood affects the eyebrows and eyes as well as the mouth, so that either half
of an image determines its label. Coordinates are in output pixels from the center of the face, with y downward.
"""

import math
from functools import lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from engine.io.datasets.dataset import ImageDataset

FACE_SIDE = 32  # pixels
MOODS = ("happy", "sad", "neutral")

_SUPERSAMPLING = 4
_BATCH_SIZE = 100
_WHITE = 255
_BINARIZATION_THRESHOLD = 128
_GLASSES_PROBABILITY = 0.12
_EXPRESSIVE_EYES_PROBABILITY = 0.45
_OPEN_SMILE_PROBABILITY = 0.25
# The y offsets of the inner, middle and outer points.
_EYEBROW_OFFSETS = {
    "happy": (0.3, -1.2, 0.3),
    "sad": (-1.3, 0.1, 1.2),
    "neutral": (0.5, 0.5, 0.5),
}

type _Point = tuple[float, float]


def generate_faces(count: int, seed: int) -> ImageDataset:
    """Generate `count` binary images, labeled with `MOODS` in rotation.

    For a given `seed`, a smaller dataset is a prefix of a larger one.
    """
    images = np.unpackbits(_render_packed_faces(count, seed), axis=2).astype(np.float32)
    return ImageDataset(images, np.resize(MOODS, count))


# Many presets and lessons request the same faces, which take nearly a second to render.
@lru_cache(maxsize=8)
def _render_packed_faces(count: int, seed: int) -> NDArray[np.uint8]:
    """Return the images with one bit per pixel, in the shape (count, FACE_SIDE, FACE_SIDE // 8)."""
    rng = Random(seed)
    canvas_side = FACE_SIDE * _SUPERSAMPLING
    packed_images = np.empty((count, FACE_SIDE, FACE_SIDE // 8), np.uint8)
    # Batch the Pillow calls: frequent short releases of the GIL reset CPython's switch-interval timeout, which
    # starves the GUI thread.
    for start in range(0, count, _BATCH_SIZE):
        stop = min(start + _BATCH_SIZE, count)
        canvases = [Image.new("L", (canvas_side, canvas_side)) for _ in range(start, stop)]
        for index, canvas in enumerate(canvases, start):
            _FacePainter(canvas, MOODS[index % len(MOODS)], rng).draw_face()
        images = np.array([canvas.reduce(_SUPERSAMPLING) for canvas in canvases])
        packed_images[start:stop] = np.packbits(images >= _BINARIZATION_THRESHOLD, axis=2)
    return packed_images


class _FacePainter:
    """Draws one random face. Changing the order of the calls to `rng` changes the dataset."""

    def __init__(self, canvas: Image.Image, mood: str, rng: Random) -> None:
        self._draw = ImageDraw.Draw(canvas)
        self._mood = mood
        self._rng = rng
        self._center_x = FACE_SIDE / 2 + rng.uniform(-0.7, 0.7)
        self._center_y = FACE_SIDE / 2 + rng.uniform(-0.6, 0.6)
        self._stroke_width = rng.uniform(1.45, 1.9)
        self._head_radius_x = rng.uniform(12.6, 14.2)
        self._head_radius_y = rng.uniform(13.4, 14.3)
        self._eye_x = rng.uniform(4.9, 5.9)  # the other eye is at -x
        self._eye_y = rng.uniform(-2.0, -1.2)

    def draw_face(self) -> None:
        self._draw_outline()
        self._draw_hair()
        self._draw_eyes()
        self._draw_eyebrows()
        self._draw_nose()
        self._draw_mouth()

    def _draw_outline(self) -> None:
        chin_taper = self._rng.uniform(0, 0.13)
        ellipse = self._compute_head_arc(degrees=(7.5, 367.5), segment_count=24)
        self._draw_line([(x * (1 - chin_taper * max(y, 0) / self._head_radius_y), y) for x, y in ellipse])

    def _draw_hair(self) -> None:
        top = -self._head_radius_y
        match self._rng.choice(("none", "none", "cap", "parting", "curl")):
            case "cap":
                self._fill_polygon(self._compute_head_arc(degrees=(228, 312), segment_count=8))
            case "parting":
                crown = self._compute_head_arc(degrees=(212, 328), segment_count=10)
                parting_x = self._rng.choice((-3, 3))
                self._fill_polygon([*crown, (parting_x, top + 2)])
            case "curl":
                self._draw_line([(0, top), (-1.6, top + 2), (0.6, top + 3.4)])

    def _draw_eyes(self) -> None:
        radius = self._rng.uniform(1.35, 1.8)
        has_glasses = self._rng.random() < _GLASSES_PROBABILITY
        is_expressive = self._rng.random() < _EXPRESSIVE_EYES_PROBABILITY
        if has_glasses:
            self._draw_glasses()
            return
        y = self._eye_y
        for x in (-self._eye_x, self._eye_x):
            if is_expressive and self._mood == "happy":
                self._draw_line(_compute_arc((x, y + 1.2), (2.1, 1.8), degrees=(180, 360), segment_count=6))
            elif is_expressive and self._mood == "sad":
                self._draw_line(_compute_arc((x, y - 0.4), (2.1, 1.5), degrees=(0, 180), segment_count=6))
            else:
                self._fill_polygon(_compute_arc((x, y), (radius, radius * 1.1), segment_count=10))

    def _draw_glasses(self) -> None:
        """Draw two lenses with their pupils, and the bridge between them."""
        lens_radius_x = 3.5
        frame_width = 1.1
        for x in (-self._eye_x, self._eye_x):
            center = (x, self._eye_y + 0.4)
            self._draw_line(_compute_arc(center, (lens_radius_x, 2.9), segment_count=12), frame_width)
            self._fill_polygon(_compute_arc(center, (1.05, 1.05), segment_count=8))
        bridge_x = self._eye_x - lens_radius_x
        self._draw_line([(-bridge_x, self._eye_y), (bridge_x, self._eye_y)], frame_width)

    def _draw_eyebrows(self) -> None:
        x = self._eye_x
        y = self._eye_y - self._rng.uniform(4.2, 4.7)
        half_width = self._rng.uniform(1.9, 2.5)
        inner, middle, outer = _EYEBROW_OFFSETS[self._mood]
        points = [(x - half_width, y + inner), (x, y + middle), (x + half_width, y + outer)]
        for sign in (-1, 1):
            mirrored_points = [(sign * point_x, point_y) for point_x, point_y in points]
            self._draw_line(mirrored_points, self._stroke_width * 0.85)

    def _draw_nose(self) -> None:
        match self._rng.choice(("none", "dot", "line", "hook")):
            case "dot":
                self._fill_polygon(_compute_arc((0, 2.6), (1.2, 1.0), segment_count=8))
            case "line":
                self._draw_line([(0, 0.8), (0, 3)])
            case "hook":
                self._draw_line([(0.2, 0.8), (-1, 3.2), (0.8, 3.2)], width=1.25)

    def _draw_mouth(self) -> None:
        y = self._rng.uniform(7.2, 8.2)
        half_width = self._rng.uniform(4.2, 5.9)
        depth = self._rng.uniform(2.4, 3.3)
        if self._mood == "happy":
            center = (0, y - depth / 2 - 0.5)
            smile = _compute_arc(center, (half_width + 0.4, depth + 0.5), degrees=(12, 168), segment_count=8)
            self._draw_line(smile)
            if self._rng.random() < _OPEN_SMILE_PROBABILITY:
                self._fill_polygon(smile)
        elif self._mood == "sad":
            center = (0, y + depth / 2 + 0.4)
            frown = _compute_arc(center, (half_width - 0.2, depth + 0.2), degrees=(195, 345), segment_count=8)
            self._draw_line(frown)
        else:
            tilt = self._rng.uniform(-0.25, 0.25)
            self._draw_line([(0.5 - half_width, y + tilt), (half_width - 0.5, y - tilt)])

    def _compute_head_arc(self, degrees: tuple[float, float], segment_count: int) -> list[_Point]:
        radii = (self._head_radius_x, self._head_radius_y)
        return _compute_arc((0, 0), radii, degrees=degrees, segment_count=segment_count)

    def _draw_line(self, points: list[_Point], width: float | None = None) -> None:
        """Draw a polyline with round caps, by default with this face's stroke width."""
        canvas_width = round((width or self._stroke_width) * _SUPERSAMPLING)
        canvas_points = self._to_canvas_coordinates(points)
        self._draw.line(canvas_points, fill=_WHITE, width=canvas_width)
        for endpoint in (canvas_points[0], canvas_points[-1]):
            self._draw.circle(endpoint, canvas_width / 2 - 0.5, fill=_WHITE)

    def _fill_polygon(self, points: list[_Point]) -> None:
        self._draw.polygon(self._to_canvas_coordinates(points), fill=_WHITE)

    def _to_canvas_coordinates(self, points: list[_Point]) -> list[_Point]:
        return [
            ((self._center_x + x) * _SUPERSAMPLING, (self._center_y + y) * _SUPERSAMPLING) for x, y in points
        ]


def _compute_arc(
    center: _Point, radii: _Point, *, segment_count: int, degrees: tuple[float, float] = (0, 360)
) -> list[_Point]:
    """Return the vertices of a polyline that approximates an elliptical arc between two angles."""
    center_x, center_y = center
    radius_x, radius_y = radii
    start, end = degrees
    angles = (
        math.radians(start + (end - start) * index / segment_count) for index in range(segment_count + 1)
    )
    return [
        (center_x + radius_x * math.cos(angle), center_y + radius_y * math.sin(angle)) for angle in angles
    ]
