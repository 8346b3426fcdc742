"""The likelihood, samples and completions of RBMs that are trained with the defaults, on held-out images."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier

from engine.api.inference import score_images
from engine.core.masks import create_half_mask
from engine.core.tasks import run_to_completion
from engine.io.datasets.faces import generate_faces
from engine.io.datasets.loading import load_dataset
from engine.kernels.thread_pool import CPU_COUNT
from engine.models.rbm.completion import complete_images
from engine.models.rbm.likelihood import estimate_log_z
from engine.models.rbm.sampler import RBMSampler
from tests.benchmarks.common import (
    DATA_DIRECTORY,
    flatten_images,
    load_mnist,
    print_result,
)
from tests.support.reference_models import compute_centering_likelihoods, create_rbm_simulation, train_rbm

CHAIN_COUNT = 3
SAMPLES_PER_CHAIN = 600
NEIGHBOR_COUNT = 20
MIN_CLASS_FRACTION = 0.02  # of a chain's samples, for the class to count as visited
MIN_CONFIDENCE = 0.8
MAX_COPY_DISTANCE = 10  # the Hamming distance within which a sample counts as a copy of a training image
FIRST_MOUTH_ROW = 20
ORL_TRAINING_IMAGE_COUNT = 300  # 30 people; the other 10 are held out


def train_model(label, images):
    simulation = train_rbm(create_rbm_simulation(images), CPU_COUNT)
    training_run = simulation.training_run
    epoch_count = training_run.hyperparameters.epoch_count
    print_result(f"{label}: training", f"{epoch_count} epochs in {training_run.elapsed_seconds:.1f} s")
    return simulation.rbm


def split_halves(images):
    """Return the flattened upper and lower halves of `images`."""
    middle_row = images.shape[1] // 2
    return flatten_images(images[:, :middle_row]), flatten_images(images[:, middle_row:])


def complete_lower_halves(rbm, images):
    return run_to_completion(
        complete_images(rbm, images, create_half_mask(rbm.shape, "bottom"), 0, CPU_COUNT)
    )


def compute_completion_error(completed_images, test_images):
    """Return the mean squared error of the lower halves."""
    _, predicted = split_halves(completed_images)
    _, expected = split_halves(test_images)
    return np.mean((predicted - expected) ** 2)


def compute_baseline_error(regressor, training_images, test_images):
    """Return the mean squared error of `regressor`, fitted to predict lower halves from upper halves."""
    regressor.fit(*split_halves(training_images))
    upper_halves, lower_halves = split_halves(test_images)
    return np.mean((regressor.predict(upper_halves) - lower_halves) ** 2)


def report_completion_error(label, completed_images, training_images, test_images):
    error = compute_completion_error(completed_images, test_images)
    baseline_error = compute_baseline_error(KNeighborsRegressor(NEIGHBOR_COUNT), training_images, test_images)
    print_result(
        f"{label}: lower half, mean squared error",
        f"{error:.4f}; {NEIGHBOR_COUNT} neighbors {baseline_error:.4f}",
    )


def iter_chain_samples(rbm):
    """Yield each chain's samples, with shape (SAMPLES_PER_CHAIN, visible_count)."""
    for seed in range(CHAIN_COUNT):
        yield flatten_images(run_to_completion(RBMSampler(rbm, seed).generate_frames(SAMPLES_PER_CHAIN)))


def compute_nearest_distances(samples, references):
    """Return the Hamming distance from each binarized sample to its nearest reference: |a| + |b| - 2 a·b."""
    samples = samples.round()
    distances = samples.sum(axis=1)[:, None] + references.sum(axis=1) - 2 * samples @ references.T
    return distances.min(axis=1)


def report_mnist_likelihood(rbm, images):
    log_z = run_to_completion(estimate_log_z(rbm, 0))
    log_likelihood = score_images(rbm, images, log_z.value, 0).mean()
    print_result("MNIST: log-likelihood by AIS", f"{log_likelihood:.2f} ± {log_z.standard_error:.2f}")


def report_mnist_samples(rbm, training_set, test_set):
    classifier = MLPClassifier((256,), max_iter=10, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # it stops before converging
        classifier.fit(flatten_images(training_set.images), training_set.labels)
    accuracy = classifier.score(flatten_images(test_set.images), test_set.labels)
    print_result("MNIST: accuracy of the reference classifier", f"{accuracy:.1%}")
    for samples in iter_chain_samples(rbm):
        probabilities = classifier.predict_proba(samples)
        class_counts = np.bincount(probabilities.argmax(axis=1))
        visited_class_count = np.sum(class_counts >= MIN_CLASS_FRACTION * SAMPLES_PER_CHAIN)
        confident_fraction = np.mean(probabilities.max(axis=1) > MIN_CONFIDENCE)
        print_result(
            f"MNIST: classes in {MIN_CLASS_FRACTION:.0%} of a chain; samples over {MIN_CONFIDENCE:.0%} confidence",
            f"{visited_class_count}; {confident_fraction:.1%}",
        )


def benchmark_digits():
    training_set = load_mnist("train")
    test_set = load_mnist("t10k")
    rbm = train_model("MNIST", training_set.images)
    report_mnist_likelihood(rbm, test_set.images)
    report_mnist_samples(rbm, training_set, test_set)
    binary_training_images = (training_set.images >= 0.5).astype(np.float32)
    binary_test_images = (test_set.images >= 0.5).astype(np.float32)
    completed_images = complete_lower_halves(rbm, binary_test_images)
    report_completion_error("MNIST", completed_images, binary_training_images, binary_test_images)


def benchmark_portraits():
    images = load_dataset(DATA_DIRECTORY / "orl-faces").images
    training_images, test_images = np.split(images, [ORL_TRAINING_IMAGE_COUNT])
    rbm = train_model("ORL", training_images)
    error = compute_completion_error(complete_lower_halves(rbm, test_images), test_images)
    baseline_error = compute_baseline_error(RidgeCV((1, 3, 10, 30)), training_images, test_images)
    print_result(
        "ORL: lower half of ten held-out people, RMS error",
        f"{np.sqrt(error):.4f}; ridge {np.sqrt(baseline_error):.4f}",
    )


def benchmark_faces():
    training_set = generate_faces(6000, 0)
    test_set = generate_faces(900, 101)
    classifier_set = generate_faces(6000, 102)
    rbm = train_model("Faces", training_set.images)

    completed_images = complete_lower_halves(rbm, test_set.images)
    report_completion_error("Faces", completed_images, training_set.images, test_set.images)
    mouth_classifier = LogisticRegression()
    mouth_classifier.fit(flatten_images(classifier_set.images[:, FIRST_MOUTH_ROW:]), classifier_set.labels)
    accuracy = mouth_classifier.score(flatten_images(completed_images[:, FIRST_MOUTH_ROW:]), test_set.labels)
    print_result("Faces: completed mouths that match the label", f"{accuracy:.1%}")

    classifier = LogisticRegression().fit(flatten_images(classifier_set.images), classifier_set.labels)
    for samples in iter_chain_samples(rbm):
        predicted_labels = classifier.predict(samples)
        rarest_fraction = min(np.mean(predicted_labels == label) for label in classifier.classes_)
        distances = compute_nearest_distances(samples, flatten_images(training_set.images))
        print_result(
            f"Faces: rarest class in a chain; copies (within {MAX_COPY_DISTANCE} pixels)",
            f"{rarest_fraction:.1%}; {np.mean(distances <= MAX_COPY_DISTANCE):.1%}",
        )


def benchmark_centering():
    """PyDeep's tutorial reaches a log-likelihood of -142.6 centered, and -183 uncentered on inverted digits."""
    images = load_mnist("train", threshold=0.5).images
    centered, centered_inverted, uncentered_inverted = compute_centering_likelihoods(images, 50)
    print_result(
        "MNIST, 784x16: centered; inverted; inverted and uncentered",
        f"{centered:.1f}; {centered_inverted:.1f}; {uncentered_inverted:.1f}",
    )
    assert centered > -144
    assert abs(centered_inverted - centered) <= 2.5
    assert uncentered_inverted < centered - 10


PARTS = {
    "faces": benchmark_faces,
    "portraits": benchmark_portraits,
    "digits": benchmark_digits,
    "centring": benchmark_centering,
}


def main():
    for benchmark in PARTS.values():
        benchmark()
