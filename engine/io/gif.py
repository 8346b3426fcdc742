"""Recording of RGB frames as an animated GIF."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.core.atomic import check_output_file, open_atomic

_MIN_FRAME_CENTISECONDS = 2  # browsers slow down shorter frames
_COLOR_COUNT = 127  # in each frame's palette
_TRANSPARENT_INDEX = _COLOR_COUNT  # the palette entry after the colors
_PALETTE_SAMPLE_PIXELS = 4000
_KEEP_PREVIOUS_FRAME = 1  # a GIF disposal method


class GifWriter:
    """Collects timestamped frames in memory, and writes them as a looping GIF.

    Each frame stores only the pixels that changed, which makes the file several times smaller.
    """

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self._start_times: list[float] = []
        self._previous_pixels: NDArray[np.uint8] | None = None

    def add_frame(self, pixels: NDArray[np.uint8], start_seconds: float) -> None:
        """Append a frame of shape (height, width, 3). If it equals the previous frame, that one lasts longer.

        `pixels` is not copied, so the caller must not modify it before the next call.
        """
        if self._previous_pixels is None:
            is_changed = np.ones(pixels.shape[:2], bool)
        else:
            differs = pixels != self._previous_pixels
            is_changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
        if is_changed.any():
            self._previous_pixels = pixels
            self._frames.append(_create_delta_frame(pixels, is_changed))
            self._start_times.append(start_seconds)

    def write(self, path: Path, end_seconds: float) -> int:
        """Write the animation, whose last frame lasts until `end_seconds`, and return the number of frames."""
        check_output_file(path, (".gif",))
        # GIF durations are whole centiseconds. Rounding the timestamps keeps the error from accumulating.
        timestamps = np.rint(100 * np.array([*self._start_times, end_seconds]))
        duration_milliseconds = 10 * np.diff(timestamps).clip(_MIN_FRAME_CENTISECONDS)
        first_frame, *other_frames = self._frames
        with open_atomic(path) as stream:
            first_frame.save(
                stream,
                "GIF",
                save_all=True,
                append_images=other_frames,
                duration=duration_milliseconds.tolist(),
                loop=0,
                disposal=_KEEP_PREVIOUS_FRAME,
            )
        return len(self._frames)


def _create_delta_frame(pixels: NDArray[np.uint8], is_changed: NDArray[np.bool]) -> Image.Image:
    """Quantize `pixels` (height, width, 3) where `is_changed` (height, width), and make the rest transparent."""
    changed_pixels = pixels[is_changed][None]  # an image of one row
    sample_indices = np.random.default_rng(0).integers(changed_pixels.shape[1], size=_PALETTE_SAMPLE_PIXELS)
    sample = Image.fromarray(changed_pixels[:, sample_indices])
    palette_image = sample.quantize(_COLOR_COUNT, Image.Quantize.MEDIANCUT)
    quantized = Image.fromarray(changed_pixels).quantize(palette=palette_image, dither=Image.Dither.NONE)

    palette_indices = np.full(is_changed.shape, _TRANSPARENT_INDEX, np.uint8)
    palette_indices[is_changed] = np.asarray(quantized)[0]
    rgb_palette = bytes(palette_image.getpalette() or ())[: 3 * _COLOR_COUNT]
    frame = Image.fromarray(palette_indices)
    frame.putpalette(rgb_palette.ljust(3 * (_TRANSPARENT_INDEX + 1), b"\0"))
    frame.info["transparency"] = _TRANSPARENT_INDEX
    return frame
