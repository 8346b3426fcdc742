"""The sidebar controls of a deep network."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QWidget

from engine.models.dbn.inputs import DBNMode, list_available_variants
from engine.models.dbn.model_set import ModelVariant
from engine.scenes.dbn.edits.inputs import FixCode, StepLayer, UpdateInput
from engine.scenes.dbn.snapshot import DBNSnapshot
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import (
    ComboBox,
    create_button,
    create_card,
    create_check_box,
    create_column,
    create_label,
    create_row,
)
from gui.widgets.number_fields import NumberSlider
from gui.workspaces.dbn.training_card import TrainingCard
from gui.workspaces.dbn.viewport import VARIANT_NAMES
from gui.workspaces.image_model import ImageModelWorkspace

_MODE_TITLES = {
    DBNMode.LAYERS: "Up to a code, and back",
    DBNMode.CLASSIFY: "Recognise (classify)",
    DBNMode.GENERATE: "Imagine (generate)",
    DBNMode.RECONSTRUCT: "Repair (reconstruct)",
    DBNMode.DETECT_ANOMALIES: "Notice anomalies",
}
_CORRUPTING_MODES = (DBNMode.CLASSIFY, DBNMode.RECONSTRUCT)
_NORMALIZING_MODES = (DBNMode.CLASSIFY, DBNMode.DETECT_ANOMALIES)


class DBNInspector(QWidget):
    """A card with the controls that apply to the current mode, above the training card.

    Attributes:
        viewport_options_changed: Emitted when `brush_size_slider` or `probabilities_checkbox` changes.
    """

    viewport_options_changed = Signal()

    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._available_variants: list[ModelVariant] = []
        self._title_label = create_label(style="heading")
        variant_options: dict[str, object] = {name: variant for variant, name in VARIANT_NAMES.items()}
        self.variant_combo = with_control_id(
            "which net to use", ComboBox(variant_options, "Which net to use", self._select_variant)
        )
        self._create_layer_controls()
        self._create_input_controls()
        self._create_viewport_controls()
        self.training_card = TrainingCard(workspace)

        mode_controls = (
            self._traversal_buttons,
            self.fix_code_checkbox,
            self.noise_slider,
            self.occlusion_slider,
            self.independent_sampling_checkbox,
            self.normalize_checkbox,
            self.probabilities_checkbox,
            self.unclamp_button,
        )
        for control in mode_controls:
            control.hide()
        mode_card = create_card(self._title_label, self.variant_combo, *mode_controls, self.brush_size_slider)
        self.setLayout(create_column(mode_card, self.training_card, spacing=6))

    def show_snapshot(self, snapshot: DBNSnapshot, is_synchronized: bool) -> None:
        """Update the labels and, if `is_synchronized`, the input controls.

        Args:
            is_synchronized: Whether `snapshot` reflects every posted edit. An older snapshot would revert
                a control that the user has just changed.
        """
        input_state = snapshot.input_state
        self._title_label.setText(_MODE_TITLES[input_state.mode])
        self._show_available_variants(list_available_variants(snapshot.models, input_state.mode))
        self._update_visibility(snapshot)
        self.training_card.show_snapshot(snapshot, is_synchronized)
        if is_synchronized:
            self.variant_combo.show_value(snapshot.variant)
            self.fix_code_checkbox.setChecked(input_state.fixed_code is not None)
            self.normalize_checkbox.setChecked(input_state.normalize_input)
            self.independent_sampling_checkbox.setChecked(input_state.sample_independently)
            self.noise_slider.show_value(_to_percent(input_state.noise))
            self.occlusion_slider.show_value(_to_percent(input_state.occlusion))

    def _create_layer_controls(self) -> None:
        apply_edit = self._session.apply_edit
        self.step_up_button = create_button(
            "Up", "Take the picture up one layer (U)", lambda: apply_edit(StepLayer(True)), "arrow-up"
        )
        self.step_up_button.setShortcut("U")
        self.step_down_button = create_button(
            "Down", "Bring the code down one layer (D)", lambda: apply_edit(StepLayer(False)), "arrow-down"
        )
        self.step_down_button.setShortcut("D")
        self.full_pass_button = create_button(
            "All",
            "To the top and back",
            lambda: apply_edit(UpdateInput(traversal=None), "Go all the way"),
            "swap-vertical",
        )
        self._traversal_buttons = QWidget()
        self._traversal_buttons.setLayout(
            create_row(self.step_up_button, self.step_down_button, self.full_pass_button, spacing=3)
        )
        self.fix_code_checkbox = create_check_box(
            "Hold the code",
            "Keep it whatever is drawn; click its atoms to edit it",
            lambda is_checked: apply_edit(FixCode(is_checked)),
        )
        self.unclamp_button = create_button(
            "Free the clamped atoms",
            "Let go of every atom",
            lambda: apply_edit(UpdateInput(clamps={}), "Free the atoms"),
        )
        self.independent_sampling_checkbox = create_check_box(
            "Independent top atoms",
            "Draw each top atom on its own, as a net of arrows alone would. "
            "They then no longer agree on one picture",
            lambda is_checked: apply_edit(UpdateInput(sample_independently=is_checked), "Change the dream"),
        )

    def _create_input_controls(self) -> None:
        self.noise_slider = NumberSlider(
            "Noise (%)", "The share of pixels that are flipped", (0, 40), minimum=0
        )
        self.noise_slider.changed.connect(self._set_noise)
        self.occlusion_slider = NumberSlider(
            "Covered (%)", "The share of the picture that is hidden (occlusion)", (0, 60), minimum=0
        )
        self.occlusion_slider.changed.connect(self._set_occlusion)
        self.normalize_checkbox = create_check_box(
            "Centre and enlarge drawings",
            "Bring a drawing to the size, place and stroke of the training pictures",
            self._set_normalization,
        )

    def _create_viewport_controls(self) -> None:
        self.probabilities_checkbox = create_check_box(
            "Show chances, not samples",
            "Shade each atom by its chance of being on",
            lambda _: self.viewport_options_changed.emit(),
        )
        self.brush_size_slider = NumberSlider(
            "Brush size (pixels)", "The brush's width, in the net's pixels", (0.5, 5), minimum=0.25
        )
        self.brush_size_slider.show_value(2)
        self.brush_size_slider.changed.connect(lambda *_: self.viewport_options_changed.emit())

    def _show_available_variants(self, variants: list[ModelVariant]) -> None:
        if variants == self._available_variants:
            return
        self._available_variants = variants
        item_model = self.variant_combo.model()
        assert isinstance(item_model, QStandardItemModel)
        for row, variant in enumerate(VARIANT_NAMES):
            item_model.item(row).setEnabled(variant in variants)

    def _update_visibility(self, snapshot: DBNSnapshot) -> None:
        mode = snapshot.input_state.mode
        is_inspecting_layers = mode is DBNMode.LAYERS and bool(snapshot.models.stack)
        can_normalize = snapshot.models.normalizer is not None and mode in _NORMALIZING_MODES
        self.variant_combo.setVisible(len(self._available_variants) > 1)
        self._traversal_buttons.setVisible(is_inspecting_layers)
        self.fix_code_checkbox.setVisible(is_inspecting_layers)
        self.probabilities_checkbox.setVisible(is_inspecting_layers)
        self.noise_slider.setVisible(mode in _CORRUPTING_MODES)
        self.occlusion_slider.setVisible(mode in _CORRUPTING_MODES)
        self.independent_sampling_checkbox.setVisible(mode is DBNMode.GENERATE)
        self.normalize_checkbox.setVisible(can_normalize)
        self.brush_size_slider.setVisible(mode is not DBNMode.GENERATE)
        self.unclamp_button.setVisible(bool(snapshot.input_state.clamps))

    def _select_variant(self, variant: ModelVariant) -> None:
        input_state = self._workspace.snapshot.input_state
        selected_variants = input_state.selected_variants | {input_state.mode: variant}
        self._session.apply_edit(UpdateInput(selected_variants=selected_variants), "Choose a net")

    def _set_noise(self, percent: float, gesture: object) -> None:
        self._session.apply_edit(UpdateInput(noise=_to_fraction(percent)), "Change noise", gesture)

    def _set_occlusion(self, percent: float, gesture: object) -> None:
        self._session.apply_edit(UpdateInput(occlusion=_to_fraction(percent)), "Change occlusion", gesture)

    def _set_normalization(self, is_enabled: bool) -> None:
        self._session.apply_edit(UpdateInput(normalize_input=is_enabled), "Change tidying")


def _to_fraction(percent: float) -> float:
    return min(percent / 100, 1.0)


def _to_percent(fraction: float) -> float:
    return round(100 * fraction, 6)  # removes the floating-point error of the round trip
