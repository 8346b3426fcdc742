"""Loss functions of two parameters: analytic test functions, and a slice of a real network's loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Literal, override

import numpy as np
from numpy.typing import NDArray

from engine.core.region import Region
from engine.core.tasks import run_to_completion
from engine.models.playground.problem import ClassificationProblem
from engine.models.playground.settings import DataSource, PlaygroundSettings
from engine.models.playground.synthetic_data import generate_dataset
from engine.models.playground.training_run import MLPTrainingRun

SurfaceName = Literal["hills", "egg-box", "ravine", "saddle", "bowl", "network"]
type _Values = NDArray[np.inexact]  # real, or complex during differentiation

DOMAIN = Region(-4, 4, -2.2, 2.2)  # always visible; the map may show more
MAX_COORDINATE = 10.0  # a trajectory that exceeds it counts as diverged

_COMPLEX_STEP = 2.0**-60
_HESSIAN_STEP = 1e-2
_MIN_CURVATURE = 1e-9
_REFINEMENT_LEVEL_COUNT = 16
_INITIAL_STENCIL_SPACING = 0.3
_STENCIL_SHRINK_FACTOR = 0.65


class LossSurface(ABC):
    """A loss function of (x, y). Every `points` argument has the shape (..., 2).

    Attributes:
        default_start: Where trajectories start unless the scene says otherwise.
        contour_knee: The `knee` argument of `render_height_map`.
        grid_row_count: The vertical resolution at which the surface is sampled for drawing.
        training_path: For a network's loss, its trajectory in training, shape (point_count, 2).
    """

    default_start: tuple[float, float]
    default_learning_rate: float
    contour_knee: float
    grid_row_count = 90
    training_path: NDArray[np.float64] | None = None

    @abstractmethod
    def compute_losses(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the losses, shape (...)."""

    @abstractmethod
    def compute_gradients(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the gradients, shape (..., 2)."""

    @abstractmethod
    def sample_gradient_noise(
        self, points: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Return a draw of the difference between a mini-batch gradient and the true gradient, shape (..., 2)."""

    def compute_max_stable_rate(self, point: NDArray[np.float64]) -> float:
        """Return 2 / (the Hessian's largest eigenvalue), the learning rate above which gradient descent diverges."""
        offsets = _HESSIAN_STEP * np.eye(2)
        differences = self.compute_gradients(point + offsets) - self.compute_gradients(point - offsets)
        hessian = differences / (2 * _HESSIAN_STEP)
        return 2 / max(float(np.linalg.eigvalsh(hessian).max()), _MIN_CURVATURE)


class AnalyticSurface(LossSurface):
    """A formula of (x, y), with standard normal gradient noise. The formula must accept complex arrays."""

    def __init__(
        self,
        formula: Callable[[_Values, _Values], _Values],
        default_start: tuple[float, float],
        default_learning_rate: float,
        contour_knee: float,
    ) -> None:
        self._formula = formula
        self.default_start = default_start
        self.default_learning_rate = default_learning_rate
        self.contour_knee = contour_knee

    @override
    def compute_losses(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(self._formula(points[..., 0], points[..., 1]), np.float64)

    @override
    def compute_gradients(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Use the complex-step derivative Im f(x + ih) / h, which is exact to rounding error."""
        perturbed = points[..., None, :] + _COMPLEX_STEP * 1j * np.eye(2)
        return self._formula(perturbed[..., 0], perturbed[..., 1]).imag / _COMPLEX_STEP

    @override
    def sample_gradient_noise(
        self, points: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        return rng.normal(size=points.shape)


class NetworkSurface(LossSurface):
    """The loss of a 2-4-1 MLP on the circles dataset, in a plane through its own training trajectory."""

    default_learning_rate = 0.3
    contour_knee = 0.03
    grid_row_count = 24
    _EPOCH_COUNT = 150
    _NOISE_BATCH_SIZE = 4

    def __init__(self) -> None:
        settings = PlaygroundSettings(
            data=DataSource.CIRCLES,
            example_count=80,
            noise=0.3,
            test_fraction=0,
            hidden_sizes=(4,),
            learning_rate=0.03,
        )
        run = MLPTrainingRun(ClassificationProblem(generate_dataset(settings), settings), settings, seed=0)
        run.train(self._EPOCH_COUNT * run.updates_per_epoch)
        self._plane = run.create_loss_plane()

        # Shift and scale the plane so that the trajectory fits in DOMAIN.
        bounds = Region.from_points(self._plane.path, margin=0.3)
        bounds = bounds.expand_to_aspect_ratio(DOMAIN.width / DOMAIN.height)
        self._center = bounds.create_grid(1, 1)[0, 0]
        self._scale = bounds.width / DOMAIN.width
        training_path = (self._plane.path - self._center) / self._scale
        self.training_path = training_path
        self.default_start = tuple(training_path[0].tolist())

    @override
    def compute_losses(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return run_to_completion(self._plane.evaluate_loss_grid(self._to_plane_coordinates(points)))

    @override
    def compute_gradients(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._compute_batch_gradients(points, slice(None))

    @override
    def sample_gradient_noise(
        self, points: NDArray[np.float64], rng: np.random.Generator
    ) -> NDArray[np.float64]:
        example_indices = rng.integers(self._plane.example_count, size=self._NOISE_BATCH_SIZE)
        return self._compute_batch_gradients(points, example_indices) - self.compute_gradients(points)

    def _compute_batch_gradients(
        self, points: NDArray[np.float64], example_indices: NDArray[np.int64] | slice
    ) -> NDArray[np.float64]:
        plane_points = self._to_plane_coordinates(points)
        return self._scale * np.apply_along_axis(
            self._plane.compute_gradient, -1, plane_points, example_indices
        )

    def _to_plane_coordinates(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._center + self._scale * points


# The Gaussian bumps of the hills surface, as rows of (x, y, amplitude, width).
_BUMPS = np.array(
    [
        [2.3, -0.7, -1.7, 1.05],
        [-1.25, -0.85, -0.75, 0.65],
        [-0.2, 1.35, -0.55, 0.6],
        [-3.3, -1.3, -0.6, 0.55],
        [-3.0, 1.2, 1.5, 1.1],
        [1.5, 1.3, 0.9, 0.8],
        [0.2, -1.9, 0.7, 0.7],
        [3.7, 1.3, -0.7, 0.55],
    ]
)


def _compute_hills(x: _Values, y: _Values) -> _Values:
    center_x, center_y, amplitude, width = _BUMPS.T
    squared_distances = (x[..., None] - center_x) ** 2 + (y[..., None] - center_y) ** 2
    bumps = amplitude * np.exp(-squared_distances / width**2)
    return 1.7 + 0.035 * (x - 1.5) ** 2 + 0.08 * y * y + bumps.sum(axis=-1)


def _compute_egg_box(x: _Values, y: _Values) -> _Values:
    dx = x - 1.7
    dy = y + 0.4
    return 0.05 * dx * dx + 0.09 * dy * dy + 0.19 * (2 - np.cos(4 * dx) - np.cos(4 * dy))


def _compute_ravine(x: _Values, y: _Values) -> _Values:
    return 0.04 * (x - 2.8) ** 2 + 1.2 * (y - 0.8 * np.sin(0.9 * x)) ** 2


def _compute_saddle(x: _Values, y: _Values) -> _Values:
    return 0.08 * x * x + 0.06 * (y * y - 2.25) ** 2


def _compute_bowl(x: _Values, y: _Values) -> _Values:
    return x * x + y * y


_ANALYTIC_SURFACES = {
    "hills": AnalyticSurface(_compute_hills, (-2.6, 1.0), default_learning_rate=0.05, contour_knee=2.0),
    "egg-box": AnalyticSurface(_compute_egg_box, (-3.3, 1.6), default_learning_rate=0.08, contour_knee=1.0),
    "ravine": AnalyticSurface(_compute_ravine, (-3.5, 1.6), default_learning_rate=0.1, contour_knee=0.04),
    "saddle": AnalyticSurface(_compute_saddle, (-3.5, 0.002), default_learning_rate=0.08, contour_knee=0.1),
    "bowl": AnalyticSurface(_compute_bowl, (-3.0, 1.5), default_learning_rate=0.05, contour_knee=0.08),
}


@cache
def get_surface(name: SurfaceName) -> LossSurface:
    """Return the shared instance of a surface. The first call for "network" trains its network."""
    return NetworkSurface() if name == "network" else _ANALYTIC_SURFACES[name]


@cache
def find_global_minimum(name: SurfaceName) -> NDArray[np.float64]:
    """Return the (x, y, loss) of a surface's minimum, from a search over `DOMAIN` and then ever finer 3 x 3 grids."""
    surface = get_surface(name)
    stencil = np.indices((3, 3)).reshape(2, -1).T - 1
    points = DOMAIN.create_grid(surface.grid_row_count, surface.grid_row_count // 2).reshape(-1, 2)
    for level in range(_REFINEMENT_LEVEL_COUNT):
        losses = surface.compute_losses(points)
        best_point = points[losses.argmin()]
        points = best_point + stencil * _INITIAL_STENCIL_SPACING * _STENCIL_SHRINK_FACTOR**level
    return np.append(best_point, losses.min())
