"""The limit on the decompressed size of a gzipped file."""

import gzip
import struct

import pytest

from engine.core.errors import InputError
from engine.io.file_reader import read_bytes


def test_gzip_with_excessive_declared_size_is_rejected(tmp_path):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(b"0" * 1000)[:-4] + struct.pack("<I", 2**31))

    with pytest.raises(InputError, match=r"table\.csv\.gz: .*expands to more than 64 MB"):
        read_bytes(path)


def test_gzip_that_understates_its_size_is_rejected_while_decompressing(tmp_path):
    # The trailer declares the size of only the last of these 3,000 members of 1 MB.
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(b"0," * 2**19) * 3000)

    with pytest.raises(InputError, match="expands to more than 64 MB"):
        read_bytes(path)
