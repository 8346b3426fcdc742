"""The `.npy` and `.npz` readers, and their validation of headers."""

import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from engine.core.errors import InputError
from engine.io.arrays import parse_npy, read_npz

PIXELS = np.zeros((3, 5, 5), np.uint8)


def encode_npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@given(
    expected=arrays(
        st.sampled_from(["?", "u1", ">i4", "<f4", ">f8", "U3"]), array_shapes(min_dims=0, min_side=0)
    ),
    order=st.sampled_from("CF"),
)
def test_npy_round_trip_gives_writable_native_c_array(expected, order):
    actual = parse_npy(encode_npy(expected.copy(order)), "array.npy")

    np.testing.assert_array_equal(actual, expected)
    assert actual.shape == expected.shape
    assert actual.flags.writeable
    assert actual.flags.c_contiguous
    assert actual.dtype.isnative


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (encode_npy(PIXELS).replace(b"(3, 5, 5), }     ", b"(3, 5, 500000), }"), "declares 3 x 5 x 500000"),
        (encode_npy(PIXELS)[:-1], "74 bytes follow"),
        (encode_npy(np.array([{}])), "pickled"),
    ],
    ids=["oversized header", "truncated", "object array"],
)
def test_invalid_npy_is_rejected(data, message):
    with pytest.raises(InputError, match=f"array.npy: .*{message}"):
        parse_npy(data, "array.npy")


def test_npz_with_excessive_declared_size_is_rejected():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as zip_file:
        zip_file.writestr("images.npy", encode_npy(PIXELS))
        zip_file.getinfo("images.npy").file_size = 2**29

    with pytest.raises(InputError, match="expands to more than 64 MB"):
        read_npz(stream.getvalue(), "arrays.npz")
