import numpy as np
import pytest
from scipy.signal import lfilter

from engine.models.ising.averages import BatchMeans


def test_autocorrelated_series_added_in_uneven_chunks():
    sample_count = 200_000
    correlation = 0.95
    noise = np.random.default_rng(0).normal(size=(sample_count, 8))
    series = lfilter([1], [1, -correlation], noise, axis=0)  # an AR(1) process in each column

    batch_means = BatchMeans(8)
    for chunk in np.split(series, [1, 700, 701, 90_000]):
        batch_means.add_measurements(chunk)
    estimate = batch_means.estimate_means()

    expected_error = 1 / (1 - correlation) / np.sqrt(sample_count)
    np.testing.assert_allclose(estimate.mean, series.mean(axis=0))
    assert estimate.error.mean() == pytest.approx(expected_error, rel=0.1)
