"""Synthetic mouse drawings. A drawing is a list of strokes, and a stroke a sequence of (x, y) in the unit square.

They share no code or proportions with the built-in faces, so they test generalization to another drawing style.
"""

import itertools

import numpy as np

from engine.core.masks import Stroke

MOODS = ("happy", "sad", "neutral")
_DEGREES_PER_SEGMENT = 15
_NOSE_PROBABILITY = 0.3


def make_face_strokes(mood, rng):
    return _add_jitter([_make_head(rng), *_make_facial_features(mood, rng)], rng)


def make_jumbled_face_strokes(rng):
    """Return a face whose features are rotated about the center of the head by at least 90 degrees."""
    angle = np.radians(rng.uniform(90, 270))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    features = _make_facial_features(rng.choice(MOODS), rng)
    rotated_features = [(np.array(stroke) - 0.5) @ rotation + 0.5 for stroke in features]
    return _add_jitter([_make_head(rng), *rotated_features], rng)


def make_house_strokes(rng):
    left = rng.uniform(0.1, 0.25)
    right = rng.uniform(0.75, 0.9)
    roof_y = rng.uniform(0.35, 0.5)
    door_left = rng.uniform(0.35, 0.5)
    door_right = door_left + 0.16
    floor_y = 0.92
    walls = [(left, roof_y), (left, floor_y), (right, floor_y), (right, roof_y)]
    roof = [(left, roof_y), (0.5, 0.07), (right, roof_y)]
    door = [(door_left, floor_y), (door_left, 0.66), (door_right, 0.66), (door_right, floor_y)]
    return _add_jitter([walls + roof, door], rng)


def make_scribble_strokes(rng):
    """Return one stroke whose coordinates are each a sum of three sinusoids."""
    times = np.linspace(0, rng.uniform(4, 9), 60)[:, None, None]
    frequencies = rng.uniform(0.5, 3, (3, 2))
    phases = rng.uniform(0, 7, (3, 2))
    return [0.5 + 0.15 * np.sin(times * frequencies + phases).sum(axis=1)]


def make_digit_strokes(digit, rng):
    strokes_by_digit = {
        0: [_make_arc(0.5, 0.5, 0.26, 0.4, -90, -450)],
        1: [[(0.52, 0.1), (0.5, 0.5), (0.48, 0.9)]],
        2: [[*_make_arc(0.5, 0.3, 0.23, 0.2, 190, 400), (0.25, 0.9), (0.8, 0.9)]],
        3: [_make_arc(0.48, 0.29, 0.22, 0.19, 200, 450) + _make_arc(0.48, 0.69, 0.26, 0.21, 270, 520)],
        4: [[(0.33, 0.1), (0.24, 0.55), (0.8, 0.55)], [(0.66, 0.12), (0.64, 0.9)]],
        5: [[(0.75, 0.1), (0.34, 0.1), (0.3, 0.46), *_make_arc(0.48, 0.66, 0.26, 0.24, 240, 510)]],
        6: [[(0.63, 0.1), (0.42, 0.27), *_make_arc(0.5, 0.69, 0.22, 0.21, 190, -170)]],
        7: [[(0.22, 0.12), (0.77, 0.12), (0.42, 0.9)]],
        8: [_make_arc(0.5, 0.29, 0.19, 0.19, 90, 450), _make_arc(0.5, 0.69, 0.23, 0.21, 270, 630)],
        9: [_make_arc(0.48, 0.3, 0.21, 0.2, 0, -360), [(0.69, 0.25), (0.68, 0.55), (0.62, 0.9)]],
    }
    slant = rng.uniform(-0.1, 0.25)
    return _add_jitter(
        [[(x + slant * (0.5 - y), y) for x, y in stroke] for stroke in strokes_by_digit[digit]], rng
    )


def scale_and_shift_strokes(strokes, scale, rng):
    """Shrink `strokes` by `scale`, and move them to a random position inside the unit square."""
    offset = rng.uniform(0, 1 - scale, 2)
    return [np.array(stroke) * scale + offset for stroke in strokes]


def render_strokes(strokes, side_length=128, line_width=6):
    """Return a square image with white strokes on black. Both lengths are in pixels."""
    image = np.zeros((side_length, side_length), np.float32)
    for stroke in strokes:
        points = np.array(stroke) * side_length - 0.5
        for start, end in itertools.pairwise(points):
            segment = Stroke(tuple(start), tuple(end), line_width / 2)
            image.flat[segment.find_covered_cells(side_length, side_length)] = 1
    return image


def _make_arc(center_x, center_y, radius_x, radius_y, start_degrees, end_degrees):
    point_count = 2 + abs(end_degrees - start_degrees) // _DEGREES_PER_SEGMENT
    angles = np.radians(np.linspace(start_degrees, end_degrees, point_count))
    return [(center_x + radius_x * np.cos(angle), center_y + radius_y * np.sin(angle)) for angle in angles]


def _make_head(rng):
    start_degrees = int(rng.integers(360))
    radius_x = rng.uniform(0.39, 0.45)
    radius_y = rng.uniform(0.41, 0.45)
    return _make_arc(0.5, 0.5, radius_x, radius_y, start_degrees, start_degrees + 360)


def _make_facial_features(mood, rng):
    eye_offset = rng.uniform(0.13, 0.2)
    eye_y = rng.uniform(0.34, 0.45)
    mouth_y = rng.uniform(0.68, 0.76)
    mouth_radius = rng.uniform(0.14, 0.24)
    mouth_depth = rng.uniform(0.07, 0.13)
    eye_style = ("dot", "line", "circle")[rng.integers(3)]
    strokes = [
        _make_eye(eye_style, 0.5 - eye_offset, eye_y),
        _make_eye(eye_style, 0.5 + eye_offset, eye_y),
        _make_mouth(mood, mouth_y, mouth_radius, mouth_depth),
    ]
    if rng.random() < _NOSE_PROBABILITY:
        strokes.append([(0.5, 0.5), (0.5, 0.58)])
    return strokes


def _make_eye(style, x, y):
    return {
        "dot": [(x, y), (x, y + 0.015)],
        "line": [(x, y - 0.035), (x, y + 0.035)],
        "circle": _make_arc(x, y, 0.035, 0.035, 0, 360),
    }[style]


def _make_mouth(mood, y, radius, depth):
    return {
        "happy": _make_arc(0.5, y - 0.7 * depth, radius, 1.2 * depth, 10, 170),
        "sad": _make_arc(0.5, y + 0.7 * depth, radius, 1.2 * depth, 190, 350),
        "neutral": [(0.5 - 0.9 * radius, y), (0.5, y), (0.5 + 0.9 * radius, y)],
    }[mood]


def _add_jitter(strokes, rng):
    """Apply one smooth distortion to all the strokes, and independent noise to each point."""
    frequencies = rng.uniform(-7, 7, (2, 2))
    phases = rng.uniform(0, 7, 2)
    jittered_strokes = []
    for stroke in strokes:
        points = np.array(stroke)
        distortion = 0.014 * np.sin(points @ frequencies + phases)
        jittered_strokes.append((points + distortion + rng.normal(0, 0.004, points.shape)).clip(0, 1))
    return jittered_strokes
