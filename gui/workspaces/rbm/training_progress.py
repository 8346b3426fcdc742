"""Progress reporting for the RBM and DBN training cards."""

import time

from PySide6.QtWidgets import QProgressBar

PROGRESS_REFRESH_SECONDS = 0.1
_PROGRESS_BAR_STEPS = 1000


class FractionBar(QProgressBar):
    """A progress bar without text, for a fraction in [0, 1]."""

    def __init__(self) -> None:
        super().__init__(maximum=_PROGRESS_BAR_STEPS, textVisible=False)

    def show_fraction(self, fraction: float) -> None:
        self.setValue(round(_PROGRESS_BAR_STEPS * min(fraction, 1)))


class RemainingTimeEstimator:
    """Extrapolates the mean rate of progress since the first call of `estimate` after a reset."""

    def __init__(self) -> None:
        self._start_time: float | None = None
        self._start_progress = 0.0

    def reset(self) -> None:
        self._start_time = None

    def estimate(self, progress: float, total: float) -> float | None:
        """Return the seconds until `progress` reaches `total`, or None if it has not advanced yet."""
        now = time.perf_counter()
        if self._start_time is None:
            self._start_time = now
            self._start_progress = progress
        if progress <= self._start_progress:
            return None
        seconds_per_unit = (now - self._start_time) / (progress - self._start_progress)
        return (total - progress) * seconds_per_unit
