"""The estimators, against scikit-learn's checks, enumeration, simple baselines and the commands."""

import itertools
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from engine import api
from engine.api import InputError

_SMALL_NETWORK = {"n_epochs": 2, "n_tuning_epochs": 2, "n_jobs": 1}
ESTIMATORS = [
    api.RBM(4, n_epochs=2, n_jobs=1),
    api.DeepAutoencoder((6, 2), **_SMALL_NETWORK),
    api.DeepBeliefNetwork((16,), n_epochs=5, n_tuning_epochs=100, n_jobs=1),
    api.HopfieldNetwork(),
    api.BoltzmannMachine(1, n_updates=2),
]


@pytest.fixture(scope="module")
def digits():
    """Training images and labels, then test images and labels."""
    dataset = load_digits()
    images = (dataset.images / 16).astype(np.float32)
    return images[:600], dataset.target[:600], images[1500:], dataset.target[1500:]


@pytest.fixture(scope="module")
def rbm(digits):
    return api.RBM(12, random_state=0, n_jobs=1).fit(digits[0])


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_passes_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []
    assert sum(result["status"] == "passed" for result in results) > 30


def test_rbm_equals_commands(command, digits):
    images = digits[0][:40]
    np.save("images.npy", images)
    command("train images.npy --hidden 6 --epochs 30 --seed 3 --out model.spindream")
    model = api.RBM(6, n_epochs=30, random_state=3).fit(images)
    np.testing.assert_array_equal(model.components_, api.load_model("model.spindream").components_)
    assert model.score(images) == command("likelihood model.spindream images.npy")["log_likelihood"]

    command("dream model.spindream --frames 3 --seed 5 --out frames.npy")
    np.testing.assert_array_equal(model.sample(3, random_state=5), np.load("frames.npy"))

    command("complete model.spindream images.npy --hide bottom --out completed.npy")
    mask = np.indices((8, 8))[0] >= 4
    np.testing.assert_array_equal(model.impute(images, mask), np.load("completed.npy"))


@pytest.mark.parametrize(
    "model", [api.RBM(3, n_epochs=50, random_state=0), api.BoltzmannMachine(2, n_updates=50, random_state=0)]
)
def test_probabilities_of_all_states_sum_to_one(model):
    model.fit([[1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]])
    states = list(itertools.product([0, 1], repeat=4))
    assert np.exp(model.score_samples(states)).sum() == pytest.approx(1, abs=1e-5)


def test_imputation_with_one_mask_for_each_image_beats_mean(rbm, digits):
    training_images, _, test_images, _ = digits
    expected = test_images[:30]
    is_missing = np.random.default_rng(0).random(expected.shape) < 0.3
    actual = rbm.impute(np.where(is_missing, np.nan, expected))
    np.testing.assert_array_equal(actual[~is_missing], expected[~is_missing])
    baseline_error = ((training_images.mean(axis=0) - expected)[is_missing] ** 2).mean()
    assert ((actual - expected)[is_missing] ** 2).mean() < 0.8 * baseline_error


def test_imputation_ignores_masked_values(rbm, digits):
    images = digits[2][:3]
    mask = np.indices((8, 8))[1] < 3
    np.testing.assert_array_equal(rbm.impute(np.where(mask, 99, images), mask), rbm.impute(images, mask))


def test_flat_rows_bytes_and_other_ranges_are_read_as_same_images(digits):
    images = (digits[0][:30] > 0.5).astype(np.float32)
    model = api.RBM(4, n_epochs=3, random_state=0)
    expected = clone(model).fit_transform(images)
    for data in (
        images.reshape(30, 64),
        np.uint8(255 * images),
        np.uint8(images),
        images > 0,
        2 * images - 1,
    ):
        np.testing.assert_array_equal(clone(model).fit_transform(data), expected)
    assert clone(model).fit(2 * images - 1).sample(2, random_state=0).min() < -0.5


def test_table_columns_are_scaled_separately():
    table = np.random.default_rng(0).integers(0, 2, (20, 3))
    model = api.RBM(2, n_epochs=3, random_state=0)
    expected = clone(model).fit_transform(table)
    np.testing.assert_array_equal(clone(model).fit_transform(table * [1, 10, 1000] - 5), expected)


@pytest.mark.parametrize("shape", [(20, 3), (20, 8, 8)])
@pytest.mark.parametrize("training_dtype", [np.uint8, np.float64])
def test_counts_are_read_alike_in_any_dtype_and_batch(shape, training_dtype):
    counts = np.random.default_rng(0).integers(0, 17, shape)
    counts[0] = 1
    model = api.RBM(2, n_epochs=3, random_state=0).fit(counts.astype(training_dtype))
    expected = model.transform(counts)
    np.testing.assert_array_equal(model.transform(np.uint8(counts)), expected)
    np.testing.assert_array_equal(model.transform(np.uint8(counts[:1])), expected[:1])


def test_gaussian_score_is_density_in_units_of_data():
    values = np.random.default_rng(0).normal(500, 20, (200, 1))
    model = api.RBM(2, visible_type="gaussian", n_epochs=20, random_state=0).fit(values)
    grid = np.linspace(420, 580, 161)
    assert np.trapezoid(np.exp(model.score_samples(grid[:, None])), grid) == pytest.approx(1, abs=0.01)


def test_imputation_accepts_masked_arrays_and_none(rbm, digits):
    rows = digits[2][:2].reshape(2, 64)
    is_missing = np.arange(128).reshape(2, 64) % 3 == 0
    expected = rbm.impute(rows, is_missing)
    np.testing.assert_array_equal(rbm.impute(np.ma.array(rows, mask=is_missing)), expected)
    np.testing.assert_allclose(rbm.impute(np.where(is_missing, None, rows).tolist()), expected, atol=1e-6)


def test_sampling_uses_estimator_seed_and_attributes_are_read_only(rbm):
    np.testing.assert_array_equal(rbm.sample(2), rbm.sample(2, random_state=0))
    with pytest.raises(ValueError, match="read-only"):
        rbm.components_[0] = 0


def test_rbm_features_classify_in_pipeline(digits):
    training_images, training_labels, test_images, test_labels = digits
    pipeline = make_pipeline(api.RBM(48, random_state=0, n_jobs=1), LogisticRegression(max_iter=500))
    assert pipeline.fit(training_images, training_labels).score(test_images, test_labels) > 0.75


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_belief_network_classifies_and_keeps_its_labels_in_a_file(command, digits):
    training_images, training_labels, test_images, test_labels = digits
    model = api.DeepBeliefNetwork((48, 48), n_tuning_epochs=200, augment=False, random_state=0, n_jobs=1)
    model.fit(training_images, 5 * training_labels)
    baseline = NearestCentroid().fit(training_images.reshape(-1, 64), training_labels)
    assert model.score(test_images, 5 * test_labels) > baseline.score(
        test_images.reshape(-1, 64), test_labels
    )

    api.save_model(model, "model.spindream")
    np.save("images.npy", test_images)
    command("classify model.spindream images.npy --as-drawn --out labels.npy")
    np.testing.assert_array_equal(np.load("labels.npy"), model.predict(test_images))
    np.testing.assert_array_equal(
        api.load_model("model.spindream").predict(test_images), np.load("labels.npy")
    )

    command("dream model.spindream --label 15 --frames 2 --seed 1 --out frames.npy")
    np.testing.assert_array_equal(model.sample(2, label=15, random_state=1), np.load("frames.npy"))


def test_loaded_autoencoder_equals_commands(command):
    model = api.load_model("face-map")
    images = api.load_dataset("faces", count=5).images
    assert isinstance(model, api.DeepAutoencoder)
    for line, actual in {
        "encode": model.transform(images),
        "reconstruct": model.inverse_transform(model.transform(images)),
        "anomalies --as-drawn --net autoencoder": -model.score_samples(images),
    }.items():
        command(f"{line} face-map faces --count 5 --out expected.npy")
        np.testing.assert_array_equal(actual, np.load("expected.npy"), line)


def test_hopfield_network_recalls_noisy_patterns():
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (5, 100))
    cues = patterns * rng.choice([-1, 1], patterns.shape, p=[0.15, 0.85])
    model = api.HopfieldNetwork("hebb", random_state=0).fit(patterns)
    np.testing.assert_allclose(model.weights_, (patterns.T @ patterns - 5 * np.eye(100)) / 100, atol=1e-12)
    np.testing.assert_array_equal(model.transform(cues), patterns)
    assert model.predict(cues).tolist() == [0, 1, 2, 3, 4]


def test_boltzmann_machine_learns_frequencies_and_samples_its_distribution():
    patterns = np.repeat([[1, 1, 0], [0, 0, 1]], [75, 25], axis=0)
    model = api.BoltzmannMachine(n_updates=300, random_state=0).fit(patterns)
    probabilities = np.exp(model.score_samples([[1, 1, 0], [0, 0, 1]]))
    np.testing.assert_allclose(probabilities, [0.75, 0.25], atol=0.1)
    sample_means = model.sample(2000, n_sweeps=200, random_state=0).mean(axis=0)
    np.testing.assert_allclose(sample_means, api.solve_exact(model.to_ising_model()).means, atol=0.05)


@pytest.mark.parametrize("model", [api.RBM(2, n_epochs=1), api.DeepAutoencoder((3, 2), **_SMALL_NETWORK)])
@pytest.mark.parametrize("store_images", [False, True])
def test_pickle_holds_training_images_only_on_request(model, store_images):
    images = np.random.default_rng(0).random((6, 4, 4), np.float32)
    pickled = pickle.dumps(clone(model).set_params(store_images=store_images).fit(images))
    assert (images[0].tobytes() in pickled) == store_images


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rbm: rbm.transform(np.full((1, 8, 8), 200.0)), "the model takes 0 to 1"),
        (lambda rbm: rbm.transform(np.zeros((1, 4, 16))), r"the model takes \(8, 8\)"),
        (lambda rbm: rbm.inverse_transform(np.zeros((1, 3))), "codes have 12"),
        (lambda rbm: rbm.impute(np.zeros((2, 8, 8)), np.zeros(8)), "mask: should have shape"),
        (lambda rbm: rbm.sample(0), "n_samples: "),
        (lambda rbm: api.RBM(0).fit(np.eye(3)), "^n_components: "),
        (lambda rbm: api.RBM(method="gibbs").fit(np.eye(3)), "^method: should be 'cd' or 'pcd'"),
        (lambda rbm: api.RBM(n_epochs=1, time_limit=1).fit(np.eye(3)), "not both"),
        (lambda rbm: api.DeepAutoencoder((4, 0)).fit(np.eye(3)), "hidden_layer_sizes: "),
        (lambda rbm: api.load_model("face-stack").sample(label="hapy"), "did you mean 'happy'"),
    ],
)
def test_invalid_argument_is_named(rbm, call, message):
    with pytest.raises(InputError, match=message):
        call(rbm)
