"""Means of a Markov chain's measurements, with standard errors that account for autocorrelation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MAX_BATCH_COUNT = 2048
_MIN_RESHAPED_COLUMNS = 32
_MIN_RESHAPED_BATCHES = 4
_MAX_VARIANCE_BIAS = 0.75

type Measurements = NDArray[np.float64] | NDArray[np.int8]


class Estimate(NamedTuple):
    """The mean of each quantity, its standard error, and the number of measurements that they are based on."""

    mean: NDArray[np.float64]
    error: NDArray[np.float64]
    sample_count: int


class BatchMeans:
    """Accumulates measurements in bounded memory, as the sums of consecutive batches of equal size.

    When the batches run out, adjacent pairs are merged and the batch size doubles.

    Attributes:
        count: The number of measurements so far.
    """

    def __init__(self, column_count: int) -> None:
        self.count = 0
        self._batch_sums = np.zeros((_MAX_BATCH_COUNT, column_count))
        self._batch_size = 1

    def add_measurements(self, *blocks: Measurements) -> None:
        """Append one measurement for each row of the blocks.

        Args:
            blocks: Arrays of shape (row_count, k), whose values of k add up to `column_count`. They are passed
                separately to avoid a concatenated copy.
        """
        row_count = len(blocks[0])
        while self.count + row_count > _MAX_BATCH_COUNT * self._batch_size:
            merged_sums = self._batch_sums[::2] + self._batch_sums[1::2]
            self._batch_sums = np.concatenate([merged_sums, np.zeros_like(merged_sums)])
            self._batch_size *= 2
        first_batch, filled_count = divmod(self.count, self._batch_size)
        start_rows = np.arange(-filled_count, row_count, self._batch_size).clip(0)
        sums = [_sum_batches(block, start_rows) for block in blocks]
        self._batch_sums[first_batch : first_batch + len(start_rows)] += np.concatenate(sums, axis=1)
        self.count += row_count

    def estimate_means(self, burn_in_fraction: float = 0.0) -> Estimate:
        """Estimate the mean of each column, ignoring the first `burn_in_fraction` of the batches."""
        full_batch_count = self.count // self._batch_size
        first_batch = int(burn_in_fraction * full_batch_count)
        sample_count = self.count - first_batch * self._batch_size
        mean = self._batch_sums[first_batch:].sum(axis=0) / max(sample_count, 1)
        batch_means = self._batch_sums[first_batch:full_batch_count] / self._batch_size
        return Estimate(mean, _estimate_standard_error(batch_means), sample_count)

    def estimate_function(self, function: Callable[[NDArray[np.float64]], NDArray[np.float64]]) -> Estimate:
        """Estimate a function of the column means, with errors from a jackknife over the batches.

        Args:
            function: Maps shape (..., column_count) to shape (..., output_count).
        """
        full_batch_sums = self._batch_sums[: self.count // self._batch_size]
        total = self._batch_sums.sum(axis=0)
        value = function(total / self.count)
        leave_one_out_values = function((total - full_batch_sums) / (self.count - self._batch_size))
        influences = (value - leave_one_out_values) * (len(full_batch_sums) - 1)
        return Estimate(value, _estimate_standard_error(influences), self.count)


def _sum_batches(rows: Measurements, start_rows: NDArray[np.integer]) -> NDArray[np.float64 | np.int64]:
    """Sum the rows from each of `start_rows` to the next. All the batches but the first and last are equal in size."""
    column_count = rows.shape[1]
    if column_count < _MIN_RESHAPED_COLUMNS or len(start_rows) < _MIN_RESHAPED_BATCHES:
        return np.add.reduceat(rows, start_rows, dtype=np.float64)
    # `reduceat` processes one column at a time, which is slow for wide arrays.
    sum_dtype = np.int32 if rows.dtype == np.int8 else np.float64
    inner_batches = rows[start_rows[1] : start_rows[-1]].reshape(len(start_rows) - 2, -1, column_count)
    first_sum = rows[: start_rows[1]].sum(axis=0)
    last_sum = rows[start_rows[-1] :].sum(axis=0)
    return np.vstack([first_sum, inner_batches.sum(axis=1, dtype=sum_dtype), last_sum])


def _estimate_standard_error(series: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the standard error of the mean of each column, by Geyer's initial monotone sequence estimator.

    With autocovariances c_k, the variance of the mean is (2 * sum over m of (c_2m + c_2m+1) - c_0) / length, where
    the pair sums are made nonincreasing and are cut off at zero.

    Args:
        series: Shape (length, column_count).
    """
    length = len(series)
    if length < 2:
        return np.full(series.shape[1], np.inf)
    spectrum = np.fft.rfft(series - series.mean(axis=0), 2 * length, axis=0)
    lag_count = length // 2 * 2
    autocovariances = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[:lag_count] / length
    pair_sums = np.minimum.accumulate(autocovariances[::2] + autocovariances[1::2]).clip(0)
    variance = np.maximum(2 * pair_sums.sum(axis=0) - autocovariances[0], autocovariances[0] / 2)
    # Subtracting the sample mean biases the variance downward, by about the summed lags' fraction of the series.
    summed_lag_counts = (4 * (pair_sums > 0).sum(axis=0) - 1).clip(1)
    bias = np.minimum(summed_lag_counts / length, _MAX_VARIANCE_BIAS)
    return np.sqrt(variance / length / (1 - bias))
