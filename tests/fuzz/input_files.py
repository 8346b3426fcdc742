"""Small valid and invalid files for the fuzzer to open, drop and paste."""

import numpy as np
from PIL import Image

_IMAGE_DIRECTORY_WEIGHT = 3  # relative to one file


class InputFiles:
    """Writes the files to `directory`, where the window also saves and exports its own.

    Attributes:
        image_directory: Holds two classes of images, one in each subdirectory.
        image_path: One of those images.
    """

    def __init__(self, directory):
        self.directory = directory
        self.image_directory = directory / "images"
        self.image_path = self.image_directory / "a" / "0.png"

        rng = np.random.default_rng(0)
        for index in range(8):
            class_directory = self.image_directory / ("b" if index % 2 else "a")
            class_directory.mkdir(parents=True, exist_ok=True)
            pixels = rng.integers(0, 256, (9, 12), np.uint8)
            Image.fromarray(pixels).save(class_directory / f"{index}.png")
        np.save(directory / "stack.npy", rng.random((20, 6, 6)))
        rows = [f"{x:.2f},{y:.2f},{z:.2f},{'b' if x > y else 'a'}" for x, y, z in rng.random((30, 3))]
        (directory / "table.csv").write_text("\n".join(["x,y,z,class", *rows]))
        (directory / "edges.txt").write_text("0 1 1\n1 2 -1\n2 3 0.5\n3 0 2\n")
        (directory / "empty.png").touch()

    def choose_path(self, rng, include_directory=True):
        """Return a random input, which may be a file that the window wrote earlier."""
        paths = sorted(path for path in self.directory.glob("*.*") if path.is_file())
        paths.append(self.image_path)
        if include_directory:
            paths += [self.image_directory] * _IMAGE_DIRECTORY_WEIGHT
        return rng.choice(paths)
