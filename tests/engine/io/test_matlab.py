"""Reading of MATLAB files in the version 7 format, which SciPy writes, and the HDF5-based version 7.3."""

import io

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from engine.core.errors import InputError
from engine.io import matlab
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions
from engine.io.matlab import read_mat

VERSIONS = ["7", "7.3"]
PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20, 16), np.uint8)
SQUARE_PIXELS = PIXELS[:, :16]
LABELS = ["0"] * 4 + ["1"] * 4 + ["A"] * 4
ONE_HOT_LABELS = np.eye(3)[np.arange(12) // 4]
HDF5_USER_BLOCK_BYTES = 512


@pytest.fixture(autouse=True)
def _parse_in_process(monkeypatch):
    """Avoid the subprocess, which takes half a second to start. datasets/test_variables.py covers it."""

    def call_directly(parse, *arguments, crash_message):
        return parse(*arguments)

    monkeypatch.setattr(matlab, "parse_in_subprocess", call_directly)
    monkeypatch.setattr(matlab.faulthandler, "dump_traceback_later", lambda *_, **__: None)


@pytest.fixture(params=VERSIONS)
def load_variables(request, tmp_path):
    """A function that saves variables in a `.mat` file, and loads that file as a dataset."""

    def load(variables, **options):
        path = tmp_path / "dataset.mat"
        path.write_bytes(encode_mat(variables, request.param))
        return load_dataset(path, ReadOptions(**options))

    return load


def make_cell_array(items, shape=(1, -1)):
    cells = np.empty(len(items), object)
    for index, item in enumerate(items):
        cells[index] = item
    return cells.reshape(shape)


def write_hdf5_node(group, name, value):
    """Write `value` as MATLAB's `save -v7.3` does, and return the new group or dataset."""
    if isinstance(value, dict):
        node = group.create_group(name)
        node.attrs["MATLAB_class"] = np.bytes_("struct")
        for field_name, field_value in value.items():
            write_hdf5_node(node, field_name, field_value)
    elif sparse.issparse(value):
        node = group.create_group(name)
        node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        node.update(data=value.data, ir=value.indices.astype("u8"), jc=value.indptr.astype("u8"))
    elif isinstance(value, str):
        node = group.create_dataset(name, data=np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None])
        node.attrs["MATLAB_class"] = np.bytes_("char")
    elif value.dtype == object:
        cell_group = group.file.require_group("#refs#")
        references = [write_hdf5_node(cell_group, str(len(cell_group)), cell).ref for cell in value.flat]
        node = group.create_dataset(name, data=np.array(references, h5py.ref_dtype).reshape(value.shape).T)
    else:
        node = group.create_dataset(name, data=np.atleast_2d(value).T)
    return node


def encode_hdf5(write_contents):
    """Return a version 7.3 file whose contents `write_contents(file)` writes."""
    stream = io.BytesIO()
    with h5py.File(stream, "w", userblock_size=HDF5_USER_BLOCK_BYTES) as file:
        write_contents(file)
    return b"MATLAB 7.3 MAT-file".ljust(HDF5_USER_BLOCK_BYTES) + stream.getvalue()[HDF5_USER_BLOCK_BYTES:]


def encode_mat(variables, version):
    def write_variables(file):
        for name, value in variables.items():
            write_hdf5_node(file, name, value)

    if version == "7.3":
        return encode_hdf5(write_variables)
    stream = io.BytesIO()
    savemat(stream, variables, do_compression=True)
    return stream.getvalue()


@pytest.mark.parametrize(
    "variables",
    [
        {
            "dat": make_cell_array(PIXELS, (3, 4)),
            "numclass": np.array([[3]]),
            "classlabels": make_cell_array(["0", "1", "A"]),
            "classcounts": make_cell_array([np.array([[4]])] * 3),
        },
        {"photos": make_cell_array(PIXELS), "labels": make_cell_array(LABELS)},
        {"train": {"images": np.moveaxis(PIXELS, 0, -1), "labels": make_cell_array(LABELS)}},
        {
            "set": make_cell_array(
                [{"image": image, "label": label} for image, label in zip(PIXELS, LABELS, strict=True)]
            )
        },
    ],
    ids=["grid of cells", "cells", "struct", "cells of structs"],
)
def test_images_and_labels_are_found_in_cell_arrays_and_structs(load_variables, variables):
    dataset = load_variables(variables)

    np.testing.assert_allclose(dataset.images * 255, PIXELS, atol=1e-3)
    assert dataset.labels.tolist() == LABELS


def test_images_and_labels_are_found_in_struct_array(tmp_path):
    records = np.array(list(zip(PIXELS, LABELS, strict=True)), [("img", object), ("class", object)])
    savemat(tmp_path / "dataset.mat", {"samples": records})

    dataset = load_dataset(tmp_path / "dataset.mat")

    np.testing.assert_allclose(dataset.images * 255, PIXELS, atol=1e-3)
    assert dataset.labels.tolist() == LABELS


@pytest.mark.parametrize(
    "variables",
    [
        {"train_x": SQUARE_PIXELS.reshape(12, -1), "train_y": ONE_HOT_LABELS},
        {"x": SQUARE_PIXELS.reshape(12, -1).T, "t": ONE_HOT_LABELS.T},
        {"digitInputs": SQUARE_PIXELS.reshape(12, -1).T, "digitTargets": 2 * ONE_HOT_LABELS.T - 1},
    ],
    ids=["rows", "columns", "signed columns"],
)
def test_one_hot_labels_are_decoded(load_variables, variables):
    dataset = load_variables(variables)

    np.testing.assert_allclose(dataset.images * 255, SQUARE_PIXELS, atol=1e-3)
    assert "".join(dataset.labels) == "000011112222"


def test_variable_option_selects_struct_field_and_its_labels(load_variables):
    variables = {
        "train": {"X": make_cell_array(PIXELS[:8]), "y": np.zeros(8)},
        "test": {"X": make_cell_array(PIXELS[8:]), "y": -np.ones(4)},
    }

    with pytest.raises(InputError, match=r"several arrays .*test\.X.* with --variable"):
        load_variables(variables)
    assert load_variables(variables, variable="test.X").labels.tolist() == ["-1"] * 4


def test_cells_of_mixed_sizes_are_resized_to_most_frequent_size(load_variables):
    images = [np.full((4, 6), 255, np.uint8), np.full((8, 12), 51, np.uint8), np.zeros((4, 6), np.uint8)]
    expected = [np.full((4, 6), intensity) for intensity in (1, 0.2, 0)]

    dataset = load_variables({"faces": make_cell_array(images)})

    np.testing.assert_allclose(dataset.images, expected, atol=1e-5)


@pytest.mark.parametrize("version", VERSIONS)
def test_sparse_matrix_is_dense_unless_keep_sparse_is_set(version):
    expected = np.array([[0, 2.0, 0], [0, 0, -1]])
    data = encode_mat({"Problem": {"A": sparse.csc_array(expected)}}, version)

    dense_matrix = read_mat(data, "graph.mat")["Problem.A"]
    sparse_matrix = read_mat(data, "graph.mat", keep_sparse=True)["Problem.A"]

    np.testing.assert_array_equal(dense_matrix, expected)
    assert isinstance(sparse_matrix, sparse.coo_array)
    np.testing.assert_array_equal(sparse_matrix.toarray(), expected)


@pytest.mark.parametrize("version", VERSIONS)
def test_large_sparse_matrix_is_not_made_dense(version):
    data = encode_mat({"A": sparse.eye_array(20_000, format="csc")}, version)

    assert read_mat(data, "graph.mat", keep_sparse=True)["A"].nnz == 20_000
    with pytest.raises(InputError, match="expands to more than"):
        read_mat(data, "graph.mat")


def write_external_link(file):
    file["images"] = h5py.ExternalLink("other.h5", "/images")


def write_external_dataset(file):
    file.create_dataset("images", (4,), "u1", external=[("raw", 0, 4)])


def write_oversized_dataset(file):
    file.create_dataset("images", (10**6, 10**6), "u1", chunks=True)


def write_cyclic_group(file):
    group = file.create_group("images")
    group["child"] = group


@pytest.mark.parametrize(
    ("write_contents", "message"),
    [
        (write_external_link, "links are not followed"),
        (write_external_dataset, "in another file"),
        (write_oversized_dataset, "expands to more than"),
        (write_cyclic_group, "nested more than"),
    ],
)
def test_unsafe_hdf5_contents_are_rejected(write_contents, message):
    with pytest.raises(InputError, match=f"dataset.mat: .*{message}"):
        read_mat(encode_hdf5(write_contents), "dataset.mat")


def test_labels_that_only_matlab_can_decode_raise_an_error(tmp_path):
    def write_contents(file):
        write_hdf5_node(file, "images", np.moveaxis(SQUARE_PIXELS, 0, -1))
        label_node = write_hdf5_node(file, "labels", np.zeros(6, np.uint32))
        label_node.attrs["MATLAB_object_decode"] = 3

    path = tmp_path / "dataset.mat"
    path.write_bytes(encode_hdf5(write_contents))

    with pytest.raises(InputError, match=r"labels: .*apply cellstr"):
        load_dataset(path)
