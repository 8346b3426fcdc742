"""The viewport card that displays a deep network's output for the current mode."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QBoxLayout

from engine.models.dbn.inputs import DBNMode
from engine.models.dbn.model_set import ModelVariant
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui.widgets.images import create_feature_image, create_intensity_image, create_weight_image
from gui.widgets.layout import create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.workspaces.dbn.charts import AnomalyScoreHistogram, ProbabilityBars
from gui.workspaces.dbn.layer_stack import UnitAddress
from gui.workspaces.rbm.captioned_card import CaptionedCard

_MAX_COMPACT_CLASS_COUNT = 4  # with more classes, the bars get most of the card's height

# Quantiles of the reference anomaly scores.
_UNUSUAL_QUANTILE = 0.9
_ANOMALOUS_QUANTILE = 0.99


class OutputCard(CaptionedCard):
    """A reconstruction, sample, classification or anomaly score, or else the hovered unit's feature."""

    def __init__(self) -> None:
        image_canvas = PixelCanvas("")
        residual_canvas = PixelCanvas("Red ink was not redrawn; blue ink was added")
        probability_bars = ProbabilityBars("How sure the net is of each class")
        score_histogram = AnomalyScoreHistogram()
        canvas_row = create_row(image_canvas, residual_canvas, spacing=2)
        super().__init__((canvas_row, 2), (probability_bars, 3), (score_histogram, 1))
        self.image_canvas = image_canvas
        self.residual_canvas = residual_canvas
        self.probability_bars = probability_bars
        self.score_histogram = score_histogram
        image_canvas.setAccessibleName("What the net draws")
        for widget in (residual_canvas, probability_bars, score_histogram):
            widget.hide()

    def show_snapshot(
        self, snapshot: DBNSnapshot, hovered_unit: UnitAddress | None, shows_code_map: bool
    ) -> None:
        inference = snapshot.inference
        mode = snapshot.input_state.mode
        if hovered_unit and not _has_unit(snapshot, hovered_unit):
            hovered_unit = None
        self._update_visibility(snapshot, shows_feature=hovered_unit is not None)
        if hovered_unit:
            self._show_feature(snapshot, hovered_unit)
            return

        image = inference.input_image if mode is DBNMode.CLASSIFY else inference.reconstruction
        if image is None:
            image = np.zeros_like(inference.input_image)
        self.image_canvas.show_image(create_intensity_image(image))
        if not snapshot.models.stack:
            self.set_texts("Drawn back", "Nothing, until there is a layer")
        elif mode is DBNMode.CLASSIFY:
            self._show_classification(snapshot)
        elif inference.anomaly_score is not None and inference.reconstruction is not None:
            self._show_anomaly(snapshot, inference.anomaly_score, inference.reconstruction)
        elif mode is DBNMode.GENERATE:
            self.set_texts(_format_generation_title(snapshot), "Drawn by the generative weights")
        elif mode is DBNMode.RECONSTRUCT:
            self.set_texts("Repaired", "Through the stack and back")
        else:
            self.set_texts("Drawn back", _describe_reconstruction_source(snapshot, shows_code_map))

    def _update_visibility(self, snapshot: DBNSnapshot, shows_feature: bool) -> None:
        inference = snapshot.inference
        is_classifying = snapshot.input_state.mode is DBNMode.CLASSIFY
        has_score = inference.anomaly_score is not None
        self.probability_bars.setVisible(is_classifying and inference.probabilities is not None)
        layout = self.layout()
        assert isinstance(layout, QBoxLayout)
        is_compact = len(inference.classes) <= _MAX_COMPACT_CLASS_COUNT
        layout.setStretchFactor(self.probability_bars, 1 if is_compact else 4)
        self.score_histogram.setVisible(has_score and snapshot.variant in snapshot.models.reference_scores)
        self.residual_canvas.setVisible(has_score and not shows_feature)

    def _show_feature(self, snapshot: DBNSnapshot, unit: UnitAddress) -> None:
        network = snapshot.models.networks[snapshot.variant]
        if not network.decoder_layers:  # a classifier cannot project its units down to pixels
            network = snapshot.models.networks[ModelVariant.STACK]
        feature = network.features[unit.layer - 1][unit.unit_index]
        self.image_canvas.show_image(create_feature_image(feature.reshape(snapshot.models.shape)))
        self.set_texts(f"Layer {unit.layer}, atom {unit.unit_index}", "Red is the ink that it stands for")

    def _show_classification(self, snapshot: DBNSnapshot) -> None:
        classes = snapshot.inference.classes
        probabilities = snapshot.inference.probabilities
        if probabilities is None:
            self.set_texts("It has no names yet", "Name a picture, or fine-tune")
            return
        caption = "What the net sees, and says"
        if not snapshot.input_state.canvas.any():
            self.probability_bars.show_probabilities(classes, np.zeros_like(probabilities))
            self.set_texts("Draw something", caption)
            return
        is_few_shot = snapshot.variant not in snapshot.models.classes
        if is_few_shot:
            caption = f"By its likeness to {len(snapshot.support_set)} named"
        self.probability_bars.show_probabilities(classes, probabilities)
        self.set_texts(f"It says: {classes[int(probabilities.argmax())]}", caption)

    def _show_anomaly(self, snapshot: DBNSnapshot, score: float, reconstruction: NDArray[np.float32]) -> None:
        residual = snapshot.inference.input_image - reconstruction
        self.residual_canvas.show_image(create_weight_image(residual, 1.0))
        caption = "Redrawn, and the difference"
        reference_scores = snapshot.models.reference_scores.get(snapshot.variant)
        if reference_scores is None:
            self.set_texts(caption, caption)
            return
        self.score_histogram.show_score(score, reference_scores)
        quantile = float(np.searchsorted(reference_scores, score) / len(reference_scores))
        self.set_texts(_format_anomaly_title(quantile), caption)


def _has_unit(snapshot: DBNSnapshot, unit: UnitAddress) -> bool:
    """Return whether `unit` exists. The network can change while the pointer rests on it."""
    if unit.layer > len(snapshot.inference.activations):
        return False
    return unit.unit_index < snapshot.models.networks[snapshot.variant].layer_sizes[unit.layer - 1]


def _format_anomaly_title(quantile: float) -> str:
    """Describe a score that exceeds the fraction `quantile` of the reference scores."""
    if quantile > _ANOMALOUS_QUANTILE:
        category = "Strange"
    elif quantile > _UNUSUAL_QUANTILE:
        category = "Unusual"
    else:
        category = "Ordinary"
    percentile = "any" if quantile == 1 else f"{min(quantile, 0.99):.0%}"  # never rounds up to 100%
    return f"{category}: odder than {percentile}"


def _format_generation_title(snapshot: DBNSnapshot) -> str:
    label = ""
    if snapshot.inference.classes:
        label = snapshot.models.get_label_name(snapshot.input_state.clamped_label)
    return f"Imagining “{label}”" if label else "Imagining"


def _describe_reconstruction_source(snapshot: DBNSnapshot, shows_code_map: bool) -> str:
    if shows_code_map:
        return "From the large dot"
    if snapshot.inference.reconstruction is None:
        return "Go down a layer to get here"
    return f"From the code of layer {snapshot.inference.traversal.top_layer}"
