"""Downloading of public datasets, from the loopback server of the `mirror` fixture."""

import hashlib
import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.io import savemat

from engine.core.errors import InputError
from engine.io.datasets.downloads import REMOTE_DATASETS
from engine.io.datasets.loading import load_dataset

IMAGE_FILE_NAME = "train-images-idx3-ubyte.gz"


@pytest.fixture(autouse=True)
def retry_delays(monkeypatch):
    """The delays that pooch requests between attempts, in seconds. They are recorded and not waited for."""
    delays = []
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=delays.append))
    return delays


def load_mnist(progress=None):
    return load_dataset(REMOTE_DATASETS["mnist"], progress=progress)


def test_download_returns_images_and_labels_and_reports_kilobytes(mirror):
    progress_reports = []

    dataset = load_mnist(progress=lambda *counts: progress_reports.append(counts))

    np.testing.assert_allclose(dataset.images * 255, mirror.pixels, atol=1e-3)
    assert dataset.labels[:3].tolist() == ["0", "1", "2"]
    image_kilobytes = len(mirror.files[IMAGE_FILE_NAME]) // 1024
    assert (image_kilobytes, image_kilobytes) in progress_reports


def test_cached_file_is_downloaded_again_only_if_corrupted(mirror, home):
    expected = load_mnist().images
    load_mnist()
    assert len(mirror.requested_names) == 2

    (home / "downloads" / IMAGE_FILE_NAME).write_bytes(b"corrupted")

    np.testing.assert_array_equal(load_mnist().images, expected)
    assert mirror.requested_names[2:] == [IMAGE_FILE_NAME]


@pytest.mark.parametrize(
    ("served_files", "message", "request_count"),
    [
        ({IMAGE_FILE_NAME: None}, "Is this computer online", 3),
        ({IMAGE_FILE_NAME: b"a login page"}, "wrong checksum", 3),
        ({}, "404", 1),
    ],
    ids=["disconnect", "wrong contents", "not found"],
)
def test_failed_download_is_reported_after_bounded_retries_and_not_cached(
    mirror, home, served_files, message, request_count
):
    mirror.files = served_files

    with pytest.raises(InputError, match=f"MNIST was not downloaded: .*{message}.*You can also save"):
        load_mnist()

    assert mirror.requested_names == [IMAGE_FILE_NAME] * request_count
    assert list((home / "downloads").iterdir()) == []


@pytest.mark.parametrize("failure", ["disconnect", "truncate", "corrupt", "unavailable"])
def test_transient_failure_is_retried(mirror, monkeypatch, retry_delays, failure):
    serve_file = mirror.RequestHandlerClass.do_GET

    def handle_request(handler):
        """Fail on the first two attempts."""
        if len(retry_delays) == 2:
            serve_file(handler)
        elif failure == "unavailable":
            handler.send_error(503)
        elif failure != "disconnect":
            body = b"data"
            declared_length = len(body) if failure == "corrupt" else 1000
            handler.send_response(200)
            handler.send_header("Content-Length", str(declared_length))
            handler.end_headers()
            handler.wfile.write(body)

    monkeypatch.setattr(mirror.RequestHandlerClass, "do_GET", handle_request)

    np.testing.assert_allclose(load_mnist().images * 255, mirror.pixels, atol=1e-3)
    assert retry_delays == [1, 2]


def test_download_succeeds_without_writable_cache_directory(mirror, home):
    home.write_text("This file prevents the creation of the cache directory.")

    assert len(load_mnist().images) == len(mirror.pixels)


def test_olivetti_faces_are_upright_and_labeled_by_subject(mirror):
    faces = np.random.default_rng(0).integers(0, 256, (20, 64, 64), np.uint8)
    stream = io.BytesIO()
    savemat(stream, {"faces": np.column_stack([face.ravel(order="F") for face in faces])})
    olivetti = REMOTE_DATASETS["olivetti"]
    [remote_file] = olivetti.files
    mirror.files[remote_file.name] = stream.getvalue()
    remote_file = remote_file._replace(sha256=hashlib.sha256(stream.getvalue()).hexdigest())

    dataset = load_dataset(replace(olivetti, files=(remote_file,)))

    np.testing.assert_allclose(dataset.images * 255, faces, atol=1e-3)
    assert dataset.labels[9:11].tolist() == ["s1", "s2"]
