"""Splitting rows into shuffled mini-batches for training, and into consecutive chunks for inference."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from engine.core.tasks import Task


class BatchSampler:
    """Maps an update's index to its mini-batch, so that training can resume at any update.

    Each epoch is a permutation of `sample_indices`, seeded by `seed` and the epoch. Its last batch is padded with
    the start of that permutation.
    """

    def __init__(self, sample_indices: NDArray[np.int64], batch_size: int, seed: int) -> None:
        self.batches_per_epoch = math.ceil(len(sample_indices) / batch_size)
        self._sample_indices = sample_indices
        self._batch_size = batch_size
        self._seed = seed
        self._cached_epoch: int | None = None
        self._cached_batches = sample_indices

    def get_batch_indices(self, first_update: int, update_count: int) -> NDArray[np.int64]:
        """Return the sample indices of consecutive updates, of shape (update_count, batch_size)."""
        if self.batches_per_epoch == 1:
            return np.tile(np.resize(self._sample_indices, self._batch_size), (update_count, 1))
        indices = np.empty((update_count, self._batch_size), np.int64)
        filled_count = 0
        while filled_count < update_count:
            epoch, first_batch = divmod(first_update + filled_count, self.batches_per_epoch)
            batches = self._get_epoch_batches(epoch)[first_batch : first_batch + update_count - filled_count]
            indices[filled_count : filled_count + len(batches)] = batches
            filled_count += len(batches)
        return indices

    def _get_epoch_batches(self, epoch: int) -> NDArray[np.int64]:
        if epoch != self._cached_epoch:
            permutation = np.random.default_rng([self._seed, epoch]).permutation(self._sample_indices)
            self._cached_batches = np.resize(permutation, (self.batches_per_epoch, self._batch_size))
            self._cached_epoch = epoch
        return self._cached_batches


def map_chunks[Scalar: np.generic](
    compute_chunk: Callable[[slice], NDArray[Scalar]], row_count: int, chunk_size: int
) -> Task[NDArray[Scalar]]:
    """Concatenate `compute_chunk(rows)` over consecutive slices of `chunk_size` rows.

    With no rows it is called once, on an empty slice, so that the result has the right shape and dtype.
    """
    first_chunk = compute_chunk(slice(0, chunk_size))
    output = np.empty((row_count, *first_chunk.shape[1:]), first_chunk.dtype)
    output[:chunk_size] = first_chunk
    yield 0.0
    for start in range(chunk_size, row_count, chunk_size):
        rows = slice(start, start + chunk_size)
        output[rows] = compute_chunk(rows)
        yield start / row_count
    return output
