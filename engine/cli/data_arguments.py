"""The options of every command that takes DATA. Each is a field of `ReadOptions`."""

import argparse
from pathlib import Path
from typing import Any


def _parse_size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not (width.isdecimal() and height.isdecimal()):
        raise argparse.ArgumentTypeError(f"should be a width and a height such as 28x28, not {text}")
    return int(width), int(height)


def _parse_crop(text: str) -> tuple[float, ...]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"should be four percentages such as 10,0,90,50, not {text}"
        ) from None
    return left, top, right, bottom


DATA_ARGUMENTS: dict[str, dict[str, Any]] = {
    "--size": {"type": _parse_size, "metavar": "WxH", "help": "resize the images to this width and height"},
    "--count": {"type": int, "help": "read only this many images"},
    "--labels": {"type": Path, "metavar": "FILE", "help": "a file of labels, by file name or in order"},
    "--invert": {"action": "store_true", "help": "swap black and white"},
    "--threshold": {"type": float, "help": "intensities from this value up become white, and the rest black"},
    "--fit": {
        "choices": ("crop", "pad", "stretch"),
        "help": "for images of another aspect ratio; crop by default",
    },
    "--crop": {
        "type": _parse_crop,
        "metavar": "LEFT,TOP,RIGHT,BOTTOM",
        "help": "the region to keep, in per cent",
    },
    "--sketch": {"action": "store_true", "help": "turn photographs of drawings on paper into white strokes"},
    "--normalise": {"action": "store_true", "help": "stretch each image's contrast"},
    "--transpose": {"action": "store_true", "help": "for pixels stored column by column"},
    "--shape": {"type": _parse_size, "metavar": "WxH", "help": "one image's size as it is stored"},
    "--label-column": {"choices": ("first", "last", "none"), "help": "where a table's labels are"},
    "--label-name": {"metavar": "NAME", "help": "the column or array that holds the labels"},
    "--label-case": {
        "choices": ("ignore", "keep"),
        "help": "whether labels that differ only in case are one class",
    },
    "--header": {"choices": ("yes", "no"), "help": "whether a first row of numbers names the columns"},
    "--black": {"type": float, "help": "the stored value that means black"},
    "--white": {"type": float, "help": "the stored value that means white"},
    "--variable": {"help": "the array of an .npz or .mat file that holds the images"},
}
