"""The quality of deep belief nets and autoencoders that are trained with the defaults of `spindream train`."""

import time

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from engine.core.tasks import run_to_completion
from engine.io.datasets.dataset import ImageDataset
from engine.io.datasets.faces import generate_faces
from engine.kernels.thread_pool import DEFAULT_THREAD_COUNT
from engine.models.dbn.augmentation import corrupt_images
from engine.models.dbn.few_shot import CodeMetric, NearestCentroidClassifier
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.settings import (
    FineTuningSettings,
    create_autoencoder_schedule,
    create_belief_net_schedule,
)
from engine.models.dbn.training_run import DBNTrainingRun
from engine.models.rbm.settings import TrainingSettings
from engine.scenes.dbn.simulation import DBNSimulation
from tests.benchmarks.common import flatten_images, load_mnist, print_result
from tests.support import sketches

TRAINING_FACE_COUNT = 6000
TEST_FACE_COUNT = 3000
SKETCH_COUNT = 300
SAMPLES_PER_CLASS = 300
# Few-shot evaluation takes one support set at each offset, and tests on the images after the last.
SUPPORT_OFFSETS = range(0, 1800, 60)
# Each style of mouse drawing, as its scale and line width.
SKETCH_STYLES = {"large": (1, 8), "small, thin and off center": (0.4, 2)}


def train_models(label, training_set, schedule, seed=0):
    training_run = DBNTrainingRun(DeepModelSet(training_set.shape)).with_schedule(schedule, training_set)
    start_time = time.perf_counter()
    run_to_completion(
        training_run.train(training_set, TrainingSettings(), FineTuningSettings(), seed, DEFAULT_THREAD_COUNT)
    )
    print_result(f"{label}: training", f"{time.perf_counter() - start_time:.0f} s")
    return training_run.models


def compute_accuracy(models, images, labels, variant=ModelVariant.CLASSIFIER):
    probabilities = models.predict_proba(models.normalize_images(images), variant)
    predicted_labels = np.array(models.classes[variant])[probabilities.argmax(axis=1)]
    return np.mean(predicted_labels == labels)


def compute_anomaly_auc(models, anomalous_images, normal_images, variant=ModelVariant.STACK):
    """Return the area under the ROC curve of the anomaly score."""
    scores = [
        models.compute_anomaly_scores(models.normalize_images(images), variant)
        for images in (anomalous_images, normal_images)
    ]
    is_anomalous = np.repeat([True, False], [len(anomalous_images), len(normal_images)])
    return roc_auc_score(is_anomalous, np.concatenate(scores))


def compute_few_shot_accuracy(codes, labels, metric, examples_per_class):
    """Return the mean accuracy over several support sets. The faces cycle through the classes."""
    support_size = examples_per_class * len(sketches.MOODS)
    test_rows = slice(SUPPORT_OFFSETS.stop, None)
    accuracies = []
    for offset in SUPPORT_OFFSETS:
        support_rows = slice(offset, offset + support_size)
        classifier = NearestCentroidClassifier.fit(codes[support_rows], labels[support_rows], metric)
        accuracies.append(np.mean(classifier.predict(codes[test_rows]) == labels[test_rows]))
    return np.mean(accuracies)


def report_sketch_accuracy(label, models, make_strokes):
    """Classify simulated mouse drawings, which `make_strokes(class_label, rng)` generates."""
    rng = np.random.default_rng(5)
    class_labels = np.resize(models.classes[ModelVariant.CLASSIFIER], SKETCH_COUNT)
    canvas_side = 4 * models.shape[0]
    for style, (scale, line_width) in SKETCH_STYLES.items():
        images = []
        for class_label in class_labels:
            strokes = sketches.scale_and_shift_strokes(make_strokes(class_label, rng), scale, rng)
            images.append(sketches.render_strokes(strokes, canvas_side, line_width))
        accuracy = compute_accuracy(models, np.array(images), class_labels)
        print_result(f"{label}: accuracy on mouse drawings, {style}", f"{accuracy:.1%}")


def report_sample_quality(label, models, reference_classifier):
    """Generate images with each label clamped, and count those that `reference_classifier` gives that label."""
    simulation = DBNSimulation(models, ImageDataset.create_empty(models.shape), 0)
    accuracies = []
    for class_label in models.classes[ModelVariant.BELIEF_NET]:
        samples = run_to_completion(simulation.generate_frames(SAMPLES_PER_CLASS, class_label))
        accuracies.append(np.mean(reference_classifier.predict(flatten_images(samples)) == class_label))
    print_result(
        f"{label}: samples that an SVM assigns the clamped label",
        f"{np.mean(accuracies):.1%} (worst class {min(accuracies):.0%})",
    )


def report_few_shot_accuracy(models, training_set, test_set):
    pixels = flatten_images(test_set.images)
    representations = {
        "codes": (models.networks[ModelVariant.STACK].encode(test_set.images), models.code_metric),
        "raw pixels": (pixels, CodeMetric.create_isotropic(training_set.mean_image)),
        "pixels with a learned metric": (pixels, CodeMetric.fit(flatten_images(training_set.subsample))),
    }
    for name, (codes, metric) in representations.items():
        accuracies = [
            compute_few_shot_accuracy(codes, test_set.labels, metric, count) for count in (1, 5, 20)
        ]
        print_result(
            f"faces: 1, 5 and 20 examples per class, {name}",
            ", ".join(f"{accuracy:.0%}" for accuracy in accuracies),
        )


def report_few_shot_seed_variation(training_set, test_set):
    pretraining_schedule = create_belief_net_schedule(training_set, (), ())
    accuracies = []
    for seed in range(1, 10):
        models = train_models(f"faces, stack with seed {seed}", training_set, pretraining_schedule, seed)
        codes = models.networks[ModelVariant.STACK].encode(test_set.images)
        accuracies.append(compute_few_shot_accuracy(codes, test_set.labels, models.code_metric, 5))
    print_result(
        "faces: 5 examples per class, with other seeds",
        ", ".join(f"{accuracy:.0%}" for accuracy in sorted(accuracies)),
    )


def report_face_anomalies(models, test_set):
    rng = np.random.default_rng(6)

    def render_drawings(drawings):
        return models.normalize_images(np.array([sketches.render_strokes(strokes) for strokes in drawings]))

    generated_faces = test_set.images[:SKETCH_COUNT]
    drawn_faces = render_drawings(sketches.make_face_strokes(mood, rng) for mood in sketches.MOODS * 100)
    normal_sets = (generated_faces, drawn_faces, np.vstack([generated_faces, drawn_faces]))
    anomalous_sets = {
        "scribbles": render_drawings(sketches.make_scribble_strokes(rng) for _ in range(100)),
        "houses": render_drawings(sketches.make_house_strokes(rng) for _ in range(100)),
        "jumbled faces": render_drawings(sketches.make_jumbled_face_strokes(rng) for _ in range(100)),
    }
    anomalous_sets["all three"] = np.concatenate(list(anomalous_sets.values()))
    for name, anomalous_images in anomalous_sets.items():
        aucs = [compute_anomaly_auc(models, anomalous_images, normal_images) for normal_images in normal_sets]
        print_result(
            f"anomaly AUC: {name}, among built-in, drawn and both", ", ".join(f"{auc:.3f}" for auc in aucs)
        )


def report_digit_anomalies(label, models, images, variant):
    """Use one half of `images`, flipped vertically or rotated by 180°, as anomalies among the other half."""
    source_images, normal_images = np.array_split(images, 2)
    flipped_auc = compute_anomaly_auc(models, source_images[:, ::-1], normal_images, variant)
    rotated_auc = compute_anomaly_auc(models, source_images[:, ::-1, ::-1], normal_images, variant)
    print_result(f"anomaly AUC of {label}: flipped, rotated digits", f"{flipped_auc:.3f}, {rotated_auc:.3f}")


def report_retrieval_precision(models, training_set, test_set):
    """Report the fraction of each test image's 10 nearest training images that share its label."""
    pca = PCA(30, random_state=0).fit(flatten_images(training_set.images))
    encoders = {
        "autoencoder": models.autoencoder.encode,
        "PCA-30": lambda images: pca.transform(flatten_images(images)),
        "pixels": flatten_images,
    }
    for name, encode in encoders.items():
        precisions = []
        for image_count in (20_000, 60_000):
            index = NearestNeighbors(n_neighbors=10).fit(encode(training_set.images[:image_count]))
            _, neighbor_indices = index.kneighbors(encode(test_set.images))
            precisions.append(np.mean(training_set.labels[neighbor_indices] == test_set.labels[:, None]))
        print_result(
            f"precision at 10 among 20,000 and 60,000 images, {name}",
            ", ".join(f"{precision:.1%}" for precision in precisions),
        )


def benchmark_faces():
    training_set = generate_faces(TRAINING_FACE_COUNT, 0)
    test_set = generate_faces(TEST_FACE_COUNT, 3)
    schedule = create_belief_net_schedule(training_set, (), None)
    models = train_models("faces, stack and both fine-tunings", training_set, schedule)
    for noise in (0, 0.1):
        accuracy = compute_accuracy(models, corrupt_images(test_set.images, noise, 0, 0), test_set.labels)
        print_result(f"faces: accuracy with {noise:.0%} of the pixels flipped", f"{accuracy:.1%}")
    report_sketch_accuracy("faces", models, sketches.make_face_strokes)
    report_sample_quality("faces", models, SVC().fit(flatten_images(test_set.images), test_set.labels))
    report_few_shot_accuracy(models, training_set, test_set)
    report_few_shot_seed_variation(training_set, test_set)
    report_face_anomalies(models, test_set)


def benchmark_belief_net():
    training_set = load_mnist("train")
    test_set = load_mnist("t10k")
    schedule = create_belief_net_schedule(training_set, (), None)
    models = train_models("784-500-500-2000, stack and both fine-tunings", training_set, schedule)
    for variant in (ModelVariant.CLASSIFIER, ModelVariant.BELIEF_NET):
        error_rate = 1 - compute_accuracy(models, test_set.images, test_set.labels, variant)
        print_result(f"digits: error rate of the {variant}", f"{error_rate:.2%}")
    report_sketch_accuracy("digits", models, lambda label, rng: sketches.make_digit_strokes(int(label), rng))
    reference_classifier = SVC(C=5).fit(
        flatten_images(training_set.images[:8000]), training_set.labels[:8000]
    )
    report_sample_quality("digits", models, reference_classifier)
    report_digit_anomalies("the stack", models, test_set.images, ModelVariant.STACK)


def benchmark_autoencoder():
    training_set = load_mnist("train")
    test_set = load_mnist("t10k")
    models = train_models("784-1000-500-250-30", training_set, create_autoencoder_schedule(training_set, ()))
    for name, network in (("autoencoder", models.autoencoder), ("PCA-30", models.pca)):
        squared_errors = (network.reconstruct(test_set.images) - test_set.images) ** 2
        print_result(
            f"digits: squared error per image, {name}", f"{squared_errors.sum(axis=(1, 2)).mean():.2f}"
        )
    report_retrieval_precision(models, training_set, test_set)
    report_digit_anomalies("the autoencoder", models, test_set.images, ModelVariant.AUTOENCODER)
    report_digit_anomalies("its stack", models, test_set.images, ModelVariant.STACK)


PARTS = {"faces": benchmark_faces, "dbn": benchmark_belief_net, "autoencoder": benchmark_autoencoder}


def main():
    for benchmark in PARTS.values():
        benchmark()
