"""Public datasets that are downloaded on request. No other module accesses the network."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.core.errors import InputError
from engine.core.paths import get_download_directory
from engine.io.arrays import parse_idx
from engine.io.datasets.dataset import RawDataset
from engine.io.file_reader import ProgressCallback, read_bytes
from engine.io.labels import to_labels
from engine.io.matlab import read_mat

_TIMEOUT_SECONDS = 15  # without any data from the server
_MAX_DOWNLOAD_BYTES = 64 * 2**20
_CHUNK_BYTES = 2**16
_RETRY_COUNT = 2  # pooch waits 1 s before the first retry and 2 s before the second
_TRANSIENT_HTTP_STATUSES = (408, 429, 500, 502, 503, 504)

_MNIST_BASE_URL = "https://ossci-datasets.s3.amazonaws.com/mnist"
_OLIVETTI_SIDE = 64
_OLIVETTI_IMAGES_PER_SUBJECT = 10


class _PermanentError(Exception):
    """A failure that a retry would repeat. pooch retries only after a ValueError or a `requests` error."""


class RemoteFile(NamedTuple):
    name: str
    url: str
    sha256: str


@dataclass(frozen=True)
class RemoteDataset:
    """A dataset whose files are downloaded once, verified by checksum, and cached.

    The environment variable SPINDREAM_MIRROR gives a base URL to use in place of the files' own.

    Attributes:
        title: The name to show in menus and error messages.
        description: The contents and the authors.
        files: The files to download.
        parse: Converts the decompressed contents of `files`, passed as one argument each, to a dataset.
    """

    title: str
    description: str
    files: tuple[RemoteFile, ...]
    parse: Callable[..., RawDataset]

    def fetch(self, progress: ProgressCallback) -> RawDataset:
        """Download the files that are not cached, reporting each one's progress in kilobytes, and parse them."""
        cache_directory = get_download_directory()
        with suppress(OSError):
            cache_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = cache_directory if self._can_use_cache(cache_directory) else Path(temporary_directory)
            contents = [read_bytes(self._fetch_file(file, directory, progress)) for file in self.files]
            return self.parse(*contents)

    def _can_use_cache(self, directory: Path) -> bool:
        is_writable = os.access(directory, os.W_OK)
        return is_writable or all(os.access(directory / file.name, os.R_OK) for file in self.files)

    def _fetch_file(self, file: RemoteFile, directory: Path, progress: ProgressCallback) -> Path:
        import pooch
        import requests

        mirror_url = os.environ.get("SPINDREAM_MIRROR")
        url = f"{mirror_url.rstrip('/')}/{file.name}" if mirror_url else file.url
        pooch.get_logger().setLevel("WARNING")
        cache = pooch.Pooch(
            directory,
            base_url="",
            registry={file.name: file.sha256},
            urls={file.name: url},
            retry_if_failed=_RETRY_COUNT,
        )
        try:
            return Path(cache.fetch(file.name, downloader=partial(_download_once, progress)))
        except _PermanentError as error:
            cause = str(error)
        except requests.HTTPError as error:
            cause = f"the server refused the request ({error})."
        except requests.RequestException:
            cause = "the server cannot be reached, or the connection was lost. Is this computer online?"
        except OSError as error:
            cause = f"it cannot be written: {error.strerror or error}."
        except ValueError:
            cause = "the received file has the wrong checksum, and was discarded."
        raise InputError(
            f"{self.title} was not downloaded: {cause} "
            f"You can also save {url} as {get_download_directory() / file.name}"
        )


def _download_once(progress: ProgressCallback, url: str, output_path: str, cache: object) -> None:
    """Act as a pooch downloader that raises `_PermanentError` where a retry would be useless."""
    import pooch
    from requests import exceptions

    downloader = pooch.HTTPDownloader(
        progressbar=_ProgressAdapter(progress), chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS
    )
    try:
        downloader(url, output_path, cache)
    except exceptions.HTTPError as error:
        if error.response is not None and error.response.status_code in _TRANSIENT_HTTP_STATUSES:
            raise
        raise _PermanentError(f"the server refused the request ({error}).") from None
    except exceptions.InvalidSchema, exceptions.MissingSchema, exceptions.InvalidURL:
        raise _PermanentError("its address is not an HTTP URL; check SPINDREAM_MIRROR.") from None


class _ProgressAdapter:
    """Implements the tqdm interface that pooch expects, reports kilobytes, and limits the download's size."""

    def __init__(self, progress: ProgressCallback) -> None:
        self.total = 0  # in bytes; pooch sets it from Content-Length
        self._received_bytes = 0
        self._progress = progress

    def update(self, byte_count: int) -> None:
        self._received_bytes += byte_count
        if self._received_bytes > _MAX_DOWNLOAD_BYTES:
            raise _PermanentError(f"the server sent more than {_MAX_DOWNLOAD_BYTES >> 20} MB.")
        total_bytes = self.total or self._received_bytes
        self._progress(min(self._received_bytes, total_bytes) // 1024, total_bytes // 1024)

    def reset(self) -> None:
        self._received_bytes = 0

    def close(self) -> None:
        self.reset()


def _parse_mnist(image_data: bytes, label_data: bytes) -> RawDataset:
    images = parse_idx(image_data, "MNIST")
    labels = to_labels(parse_idx(label_data, "MNIST"), "MNIST")
    return RawDataset(images, labels)


def _parse_olivetti(data: bytes) -> RawDataset:
    # Each column is one image in column-major order, and each subject's images are consecutive.
    matrix = read_mat(data, "The Olivetti faces")["faces"]
    images = matrix.T.reshape(-1, _OLIVETTI_SIDE, _OLIVETTI_SIDE).swapaxes(1, 2)
    labels = np.array([f"s{index // _OLIVETTI_IMAGES_PER_SUBJECT + 1}" for index in range(len(images))])
    return RawDataset(images, labels)


def _define_mnist_split(
    title: str, image_count: int, file_prefix: str, image_sha256: str, label_sha256: str
) -> RemoteDataset:
    checksums = {
        f"{file_prefix}-images-idx3-ubyte.gz": image_sha256,
        f"{file_prefix}-labels-idx1-ubyte.gz": label_sha256,
    }
    return RemoteDataset(
        title=title,
        description=f"{image_count:,} handwritten digits (Y. LeCun, C. Cortes, C. Burges)",
        files=tuple(
            RemoteFile(name, f"{_MNIST_BASE_URL}/{name}", sha256) for name, sha256 in checksums.items()
        ),
        parse=_parse_mnist,
    )


REMOTE_DATASETS = {
    "mnist": _define_mnist_split(
        title="MNIST",
        image_count=60_000,
        file_prefix="train",
        image_sha256="440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        label_sha256="3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    ),
    "mnist-test": _define_mnist_split(
        title="MNIST's test set",
        image_count=10_000,
        file_prefix="t10k",
        image_sha256="8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        label_sha256="f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
    "olivetti": RemoteDataset(
        title="The Olivetti face set",
        description="400 photographs of 40 people (AT&T Laboratories Cambridge)",
        files=(
            RemoteFile(
                name="olivettifaces.mat",
                url="https://ndownloader.figshare.com/files/5976027",
                sha256="b612fb967f2dc77c9c62d3e1266e0c73d5fca46a4b8906c18e454d41af987794",
            ),
        ),
        parse=_parse_olivetti,
    ),
}
