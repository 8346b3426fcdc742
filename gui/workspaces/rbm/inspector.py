"""The sidebar controls of an RBM."""

from PySide6.QtWidgets import QWidget

from engine.scenes.rbm.snapshot import RBMSnapshot
from gui.widgets.layout import create_card, create_column
from gui.widgets.number_fields import NumberSlider
from gui.workspaces.rbm.host import Brush, RBMHost, ViewportOptions
from gui.workspaces.rbm.mode_card import ModeCard
from gui.workspaces.rbm.training_card import TrainingCard
from gui.workspaces.rbm.unit_card import HiddenUnitCard


class RBMInspector(QWidget):
    """A column of cards: training, the current mode, the selected hidden unit and the brush."""

    def __init__(self, workspace: RBMHost, training_card: TrainingCard) -> None:
        super().__init__()
        self._workspace = workspace
        self.training_card = training_card
        self.train_button = training_card.train_button
        self.mode_card = ModeCard(workspace)
        self.show_samples_checkbox = self.mode_card.show_samples_checkbox
        self.unit_card = HiddenUnitCard(workspace)
        self.brush_size_slider = NumberSlider(
            "Brush size (pixels)", "The brush's width, in atoms", (1, 11), minimum=1
        )
        self.brush_size_slider.changed.connect(lambda *_: self._workspace.redraw())
        self.brush_weight_slider = NumberSlider(
            "Brush weight", "The weight that the Weights brush paints", (-10, 10)
        )
        self.brush_weight_slider.show_value(5)
        brush_card = create_card(self.brush_size_slider, self.brush_weight_slider)
        self.setLayout(create_column(training_card, self.mode_card, self.unit_card, brush_card, spacing=6))

    def show_snapshot(self, snapshot: RBMSnapshot, is_synchronized: bool) -> None:
        """Update the labels and, if `is_synchronized`, the input controls.

        Args:
            is_synchronized: Whether `snapshot` reflects every posted edit. An older snapshot would revert
                a control that the user has just changed.
        """
        self.mode_card.show_snapshot(snapshot, is_synchronized)
        self.brush_weight_slider.setVisible(self._workspace.brush is Brush.WEIGHTS)
        self.unit_card.show_snapshot(snapshot, is_synchronized)
        self.training_card.show_snapshot(snapshot, is_synchronized)

    def get_viewport_options(self) -> ViewportOptions:
        return ViewportOptions(
            brush_diameter=self.brush_size_slider.value,
            brush_weight=self.brush_weight_slider.value,
            shows_samples=self.show_samples_checkbox.isChecked(),
            shows_uncertainty=self.mode_card.uncertainty_checkbox.isChecked(),
        )
