"""The restricted Boltzmann machine as a scikit-learn transformer."""

from typing import Any, Literal, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from engine.api.estimators.base import Float32TransformerMixin, SceneEstimator, get_settings_parameters
from engine.api.inference import Images, score_images
from engine.api.parameters import (
    ProgressCallback,
    RandomState,
    resolve_seed,
    resolve_thread_count,
    validate_float,
    validate_sample_count,
    validate_time_limit,
)
from engine.api.rbm_training import create_rbm_simulation, run_rbm_training, start_rbm_training
from engine.api.scene_handle import SceneHandle, as_read_only, create_image_scene
from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.models.rbm.completion import complete_images
from engine.models.rbm.likelihood import LogZEstimate, estimate_log_z
from engine.models.rbm.sampler import RBMSampler
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.rbm.simulation import RBMSimulation

# The key in `TrainingSettings` of each parameter that the deep estimators have too.
LAYER_SETTING_KEYS = {
    "n_epochs": "epochs",
    "learning_rate": "rate",
    "batch_size": "batch",
    "visible_type": "visible",
    "n_validation": "held_out",
}
_SETTING_KEYS = LAYER_SETTING_KEYS | {
    "n_components": "hidden",
    "method": "method",
    "n_gibbs_steps": "steps",
    "momentum": "momentum",
    "weight_decay": "decay",
    "sparsity_target": "sparsity",
    "centering": "centring",
    "fit_biases": "biases",
    "mirror": "mirror",
}


class RBM(ClassNamePrefixFeaturesOutMixin, Float32TransformerMixin, SceneEstimator[RBMSimulation]):
    """A restricted Boltzmann machine: E(v, h) = -v W h - b v - c h, with binary hidden units.

    Gaussian visible units are v = pixel / `visible_std_`, and add v v / 2 to the energy. A training parameter that
    is None is chosen from the data, as by `spindream train`.

    Args:
        n_components: The number of hidden units.
        learning_rate: The initial rate, which decays to zero.
        method: Contrastive divergence with chains that restart at the data ("cd") or persist ("pcd").
        n_gibbs_steps: The k of CD-k.
        visible_type: By default binary for nearly two-tone images, and Gaussian otherwise.
        sparsity_target: The mean activation toward which hidden units are regularized; 0 for none.
        centering: Whether to subtract the units' means in the gradient.
        mirror: Whether to train on left-right reflections too.
        n_validation: The number of samples held out of training.
        time_limit: Seconds to train for, in place of `n_epochs`.
        store_images: Whether the training data is kept in the model, and so in its pickles and saved files.
    """

    _simulation_type = RBMSimulation
    _log_z: LogZEstimate | None = None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        method: Literal["cd", "pcd"] | None = None,
        n_gibbs_steps: int | None = None,
        visible_type: Literal["binary", "gaussian"] | None = None,
        momentum: float | None = None,
        weight_decay: float | None = None,
        sparsity_target: float | None = None,
        centering: bool | None = None,
        fit_biases: bool | None = None,
        mirror: bool | None = None,
        n_validation: int | None = None,
        time_limit: float | None = None,
        store_images: bool = False,
        random_state: RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.method = method
        self.n_gibbs_steps = n_gibbs_steps
        self.visible_type = visible_type
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.sparsity_target = sparsity_target
        self.centering = centering
        self.fit_biases = fit_biases
        self.mirror = mirror
        self.n_validation = n_validation
        self.time_limit = time_limit
        self.store_images = store_images
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def components_(self) -> NDArray[np.float32]:
        """W transposed, of shape (n_components, n_features)."""
        return as_read_only(self._simulation.rbm.weights.T)

    @property
    def intercept_visible_(self) -> NDArray[np.float32]:
        """b, of shape (n_features,)."""
        return as_read_only(self._simulation.rbm.visible_bias)

    @property
    def intercept_hidden_(self) -> NDArray[np.float32]:
        """c, of shape (n_components,)."""
        return as_read_only(self._simulation.rbm.hidden_bias)

    @property
    def visible_std_(self) -> float | None:
        """The standard deviation of Gaussian visible units, as an intensity; None for binary ones."""
        return self._simulation.rbm.visible_std or None

    def fit(self, X: ArrayLike, y: object = None, *, progress_callback: ProgressCallback = None) -> Self:
        """Train from scratch. `y` is ignored.

        Raises:
            DivergenceError: The learning rate is too high.
        """
        settings = self._build_settings(TrainingSettings, _SETTING_KEYS)
        time_limit = validate_time_limit(self.time_limit, self.n_epochs)
        training_set = ImageDataset(self._validate_training_images(X, copy=self.store_images))
        simulation = create_rbm_simulation(training_set, resolve_seed(self.random_state))
        start_rbm_training(simulation, settings)
        task = run_rbm_training(simulation.training_run, time_limit, resolve_thread_count(self.n_jobs))
        run_to_completion(task, progress_callback)
        if not self.store_images:
            simulation.training_set = ImageDataset.create_empty(training_set.shape)
        simulation.reset_samplers()
        self._handle = SceneHandle(create_image_scene(simulation, "RBM"), RBMSimulation)
        self._log_z = None
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Compute P(h_j = 1 | v), with shape (n_samples, n_components)."""
        return np.ascontiguousarray(self._simulation.rbm.compute_hidden_means(self._validate_images(X)))

    def inverse_transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Compute the mean visible layer for hidden states or probabilities of shape (n_samples, n_components)."""
        rbm = self._simulation.rbm
        return self._from_images(
            rbm.compute_visible_means(self._validate_codes(X, rbm.hidden_count)).clip(0, 1)
        )

    def estimate_log_z(self, *, progress_callback: ProgressCallback = None) -> LogZEstimate:
        """Return ln Z as (value, standard_error, method), and cache it.

        It is exact if one layer has up to about 20 units, and otherwise from annealed importance sampling.
        """
        if self._log_z is None:
            task = estimate_log_z(self._simulation.rbm, self._simulation.seed)
            self._log_z = run_to_completion(task, progress_callback)
        return self._log_z

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Compute ln P(v) for each sample.

        For Gaussian units it is a density in the units of X. For binary units, gray values are first binarized with
        random numbers that depend on the sample's position in X.
        """
        rbm = self._simulation.rbm
        is_gaussian = rbm.visible_std > 0
        images = self._validate_images(X, clip=not is_gaussian)
        scores = score_images(rbm, images, self.estimate_log_z().value, self._simulation.seed)
        return scores + self._scale.compute_log_jacobian(rbm.visible_count) if is_gaussian else scores

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Compute the mean log-likelihood, as `spindream likelihood` does."""
        return float(self.score_samples(X).mean())

    def sample(
        self,
        n_samples: int = 1,
        *,
        temperature: float = 1.0,
        plain: bool = False,
        random_state: RandomState = None,
        progress_callback: ProgressCallback = None,
    ) -> NDArray[np.float32]:
        """Generate consecutive frames of the daydream, as `spindream dream` does. Each is a mean of P(v | h).

        Args:
            plain: Take one standard Gibbs step for each frame. Otherwise the hidden biases adapt, which moves the
                chain between modes but does not preserve the model's distribution.
        """
        sampler = RBMSampler(self._simulation.rbm, self._resolve_sampling_seed(random_state))
        frame_count = validate_sample_count(n_samples, self.n_features_in_)
        task = sampler.generate_frames(frame_count, validate_float(temperature, "temperature", 0.01), plain)
        return self._from_images(run_to_completion(task, progress_callback))

    def impute(self, X: ArrayLike, mask: ArrayLike | None = None) -> NDArray[np.floating]:
        """Replace the missing values of X by their conditional means, and leave the others unchanged.

        Args:
            mask: True where a value is missing, with the shape of X or of one sample. NaN is always missing.
        """
        simulation = self._simulation
        thread_count = resolve_thread_count(self.n_jobs)

        def complete_group(images: Images, known_mask: NDArray[np.bool_]) -> Images:
            task = complete_images(simulation.rbm, images, known_mask, simulation.seed, thread_count)
            return run_to_completion(task)

        return self._impute(X, mask, complete_group)

    @property
    def _n_features_out(self) -> int:
        return self._simulation.rbm.hidden_count

    @override
    def _get_model_shape(self) -> tuple[int, int]:
        return self._simulation.rbm.shape

    @override
    def _get_model_parameters(self) -> dict[str, Any]:
        parameters = get_settings_parameters(self._simulation.settings, _SETTING_KEYS)
        return parameters | {"n_components": self._simulation.rbm.hidden_count}
