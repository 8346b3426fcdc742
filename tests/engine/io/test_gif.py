"""Recording of animations as GIF files."""

import numpy as np
from PIL import Image

from engine.io.gif import GifWriter

COLORS = np.array([(0, 0, 0), (255, 255, 255), (33, 69, 127), (255, 183, 52)], np.uint8)


def generate_frames(frame_count):
    """Yield RGB frames, each of which differs from the previous one in a 20 x 20 region."""
    rng = np.random.default_rng(0)
    frame = COLORS[rng.integers(len(COLORS), size=(40, 60))]
    for _ in range(frame_count):
        top, left = rng.integers(3, size=2) * 10
        frame = frame.copy()
        frame[top : top + 20, left : left + 20] = COLORS[rng.integers(len(COLORS), size=(20, 20))]
        yield frame


def test_delta_frames_decode_to_the_original_frames(tmp_path):
    path = tmp_path / "animation.gif"
    expected_frames = list(generate_frames(12))
    writer = GifWriter()
    for index, frame in enumerate(expected_frames):
        writer.add_frame(frame, start_seconds=index / 10)

    assert writer.write(path, end_seconds=2) == len(expected_frames)
    with Image.open(path) as animation:
        for index, expected in enumerate(expected_frames):
            animation.seek(index)
            np.testing.assert_array_equal(np.asarray(animation.convert("RGB")), expected)
