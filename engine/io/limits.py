"""Size limits on input files. The manual documents the same values."""

from engine.core.errors import InputError

# An image as a model receives it, after resizing.
MAX_IMAGE_SIDE = 128
MAX_IMAGE_PIXELS = MAX_IMAGE_SIDE**2
MAX_DATASET_VALUES = 250_000_000  # the pixels of all images: 1 GB as float32

# An image as a file stores it.
MAX_FILE_PIXELS = 80_000_000
MAX_FILE_SIDE = 20_000

MAX_FILE_BYTES = 2**30  # of a file or an array, decompressed
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 1_000_000

MAX_GRAPH_SPINS = 1_000_000
MAX_MATRIX_SIDE = 4096  # of a dense weight matrix

# Binary images written as long decimals compress about 200 to 1. Only padding reaches 1,000 to 1.
_MAX_EXPANSION_RATIO = 300
_MIN_DECOMPRESSION_LIMIT = 64 * 2**20


def compute_decompression_limit(compressed_bytes: int) -> int:
    """Return the number of bytes that an input of `compressed_bytes` may expand to."""
    return min(MAX_FILE_BYTES, max(_MIN_DECOMPRESSION_LIMIT, _MAX_EXPANSION_RATIO * compressed_bytes))


def check_dataset_size(image_count: int, size: tuple[int, int], location: str) -> None:
    """Raise InputError if `image_count` images of `size` (width, height) exceed the limits."""
    width, height = size
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(
            f"{location}: images of {width}x{height} have more pixels than a model accepts "
            f"({MAX_IMAGE_SIDE}x{MAX_IMAGE_SIDE}); give a smaller --size"
        )
    if image_count * width * height > MAX_DATASET_VALUES:
        raise InputError(
            f"{location}: {image_count:,} images of {width}x{height} are more than {MAX_DATASET_VALUES:,} pixels; "
            "give a smaller --count or --size"
        )
