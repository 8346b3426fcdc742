"""Format detection for a single file that holds a whole dataset: NumPy, MATLAB, IDX or a text table."""

from pathlib import Path

from engine.io.arrays import NPY_MAGIC, ZIP_MAGIC, is_idx, parse_idx, parse_npy, read_npz
from engine.io.datasets.dataset import RawDataset
from engine.io.datasets.layout import extract_images
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.io.datasets.variables import extract_dataset
from engine.io.file_names import IMAGE_SUFFIXES
from engine.io.file_reader import get_format_suffix, read_bytes
from engine.io.labels import find_idx_label_file
from engine.io.matlab import MAT_MAGIC, read_mat
from engine.io.subprocess_parser import parse_without_blocking

# PNG, JPEG, GIF, WebP, and TIFF in both byte orders.
_IMAGE_MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")


def read_data_file(path: Path, options: ReadOptions, model: ModelInput | None) -> RawDataset | None:
    """Parse a file in the format that its magic number or its suffix indicates, and by default as a text table.

    Returns:
        The raw images and labels, or None if `path` is an image file, such as a PNG.
    """
    location = str(path)
    data = read_bytes(path)
    suffix = get_format_suffix(path)
    # Arrays have no column names, so a replaceable model does not constrain them.
    required_model = None if model and model.is_replaceable else model
    if data.startswith(NPY_MAGIC) or suffix == ".npy":
        return extract_images(parse_npy(data, location), location, options, required_model)
    if data.startswith(ZIP_MAGIC) or suffix == ".npz":
        return extract_dataset(read_npz(data, location), location, options, required_model, is_matlab=False)
    if data.startswith(MAT_MAGIC) or suffix == ".mat":
        return extract_dataset(read_mat(data, location), location, options, required_model, is_matlab=True)
    if is_idx(data):
        dataset = extract_images(parse_idx(data, location), location, options, required_model)
        return _add_idx_labels(dataset, path, options)
    if data.startswith(_IMAGE_MAGIC) or suffix in IMAGE_SUFFIXES:
        return None

    from engine.io.datasets.tables import parse_image_table  # imports clevercsv

    return parse_without_blocking(parse_image_table, data, location, options, model)


def _add_idx_labels(dataset: RawDataset, image_path: Path, options: ReadOptions) -> RawDataset:
    """Add the labels of the matching IDX file, unless `options` names a label file."""
    label_path = None if options.labels else find_idx_label_file(image_path)
    if label_path is None:
        return dataset

    from engine.io.datasets.label_files import read_labels  # imports clevercsv

    return dataset._replace(labels=read_labels(label_path, len(dataset.values), options))
