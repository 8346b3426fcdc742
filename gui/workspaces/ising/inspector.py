"""The sidebar controls of an Ising model."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.models.ising.layouts import LatticeLayout
from engine.models.ising.model import ALL_INDICES
from engine.runtime.edits import SetValue
from engine.scenes.ising.edits import ClampSpins
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from gui.widgets.layout import create_button, create_card, create_check_box, create_column, create_label
from gui.widgets.number_fields import NumberSlider
from gui.workspaces.ising.host import IsingHost
from gui.workspaces.ising.model_card import ModelCard
from gui.workspaces.ising.observables_card import ObservablesCard
from gui.workspaces.ising.rounding import round_significant
from gui.workspaces.ising.selection_card import FIELD_RANGE, WEIGHT_RANGE, SelectionCard
from gui.workspaces.ising.tools import BrushSettings, Tool

_TEMPERATURE_RANGE = (0, 5)  # for weights of magnitude 1
_RESCALE_FACTOR = 4  # the change in weight magnitude at which the slider ranges are rescaled


class IsingInspector(QWidget):
    """A column of cards. A subclass hides the cards that do not apply and adds its own to `card_layout`.

    Attributes:
        layer_changed: Emitted with the index of the slice of a cubic lattice to display.
        rescales_sliders: Whether the slider ranges track the magnitude of the weights.
    """

    layer_changed = Signal(int)
    rescales_sliders = True

    def __init__(self, workspace: IsingHost) -> None:
        super().__init__()
        self._workspace = workspace
        self._submit_edit = workspace.session.apply_edit
        self.parameters_card = self._create_parameters_card()
        self._brush_card = self._create_brush_card()
        self.selection_card = SelectionCard(workspace.session)
        self.observables_card = ObservablesCard(workspace.session)
        self.model_card = ModelCard(workspace)
        self.card_layout = create_column(
            self.parameters_card,
            self._brush_card,
            self.selection_card,
            self.observables_card,
            self.model_card,
            spacing=6,
        )
        self.setLayout(self.card_layout)

    def show_snapshot(self, snapshot: IsingSnapshot, is_synchronized: bool) -> None:
        """Update the labels and, if `is_synchronized`, the input controls.

        Args:
            is_synchronized: Whether `snapshot` reflects every posted edit. An older snapshot would revert
                a control that the user has just changed.
        """
        self.observables_card.show_snapshot(snapshot)
        if not is_synchronized:
            return
        if self.rescales_sliders:
            self._rescale_sliders(snapshot.energy_scales.typical)
        temperature = snapshot.temperature
        if snapshot.anneal_sweep_index is not None:
            temperature = round_significant(temperature, 3)
        self.temperature_slider.show_value(temperature)
        self.field_slider.show_value(snapshot.field)
        self.model_card.show_snapshot(snapshot)
        self._show_layers(snapshot.layout.depth if isinstance(snapshot.layout, LatticeLayout) else 1)
        self.selection_card.show_selection(snapshot, self._workspace.viewport.selected_target)

    def show_tool(self, tool: Tool, is_brush_active: bool) -> None:
        """Show only the brush controls that apply to `tool`."""
        self._brush_card.setVisible(is_brush_active or tool is Tool.CLAMP)
        self.brush_size_slider.setVisible(is_brush_active)
        self.brush_weight_slider.setVisible(tool is Tool.WEIGHTS)
        self.clamp_painted_checkbox.setVisible(tool in (Tool.UP, Tool.DOWN))
        self._unclamp_all_button.setVisible(tool is Tool.CLAMP)

    def get_brush_settings(self) -> BrushSettings:
        return BrushSettings(
            diameter=self.brush_size_slider.value,
            weight=self.brush_weight_slider.value,
            clamps_spins=self.clamp_painted_checkbox.isChecked(),
        )

    def _create_parameters_card(self) -> QWidget:
        self.temperature_slider = NumberSlider(
            "Temperature",
            "How much the atoms jiggle; 0 only ever goes downhill",
            _TEMPERATURE_RANGE,
            minimum=0,
        )
        self.field_slider = NumberSlider("Field", "A push on every atom: upwards if positive", FIELD_RANGE)
        self.layer_slider = NumberSlider("Layer", "Which slice of the cube is shown", (0, 1), minimum=0)
        self.temperature_slider.changed.connect(self._set_temperature)
        self.field_slider.changed.connect(self._set_field)
        self.layer_slider.changed.connect(self._on_layer_entered)
        self.layer_slider.hide()
        return create_card(self.temperature_slider, self.field_slider, self.layer_slider)

    def _create_brush_card(self) -> QWidget:
        self.brush_size_slider = NumberSlider(
            "Size (pixels)", "The brush's width on the screen", (1, 201), minimum=1
        )
        self.brush_size_slider.show_value(50)
        self.brush_weight_slider = NumberSlider(
            "Weight", "The weight that the brush paints; the right button paints 0", WEIGHT_RANGE
        )
        self.brush_weight_slider.show_value(-1)
        self.clamp_painted_checkbox = create_check_box(
            "Pin what I paint", "Clamp the painted atoms, so that they stay as painted", lambda _: None
        )
        self._unclamp_all_button = create_button(
            "Free every atom",
            "Remove every clamp",
            lambda: self._submit_edit(ClampSpins(ALL_INDICES, clamped=False)),
        )
        card = create_card(
            create_label("Brush", "heading"),
            self.brush_size_slider,
            self.brush_weight_slider,
            self.clamp_painted_checkbox,
            self._unclamp_all_button,
        )
        card.hide()
        return card

    def _show_layers(self, layer_count: int) -> None:
        self.layer_slider.setVisible(layer_count > 1)
        if layer_count > 1:
            self.layer_slider.slider_range = (0, layer_count - 1)
            self.layer_slider.show_value(min(self._workspace.viewport.layer_index, layer_count - 1))

    def _rescale_sliders(self, typical_weight: float) -> None:
        """Scale the ranges to `typical_weight` if it has changed enough and no slider is being dragged."""
        weight_slider = self.selection_card.weight_slider
        current_scale = weight_slider.slider_range[1] / WEIGHT_RANGE[1]
        if 1 / _RESCALE_FACTOR < typical_weight / current_scale < _RESCALE_FACTOR:
            return
        base_ranges = {
            self.temperature_slider: _TEMPERATURE_RANGE,
            self.field_slider: FIELD_RANGE,
            self.selection_card.bias_slider: FIELD_RANGE,
            weight_slider: WEIGHT_RANGE,
        }
        if any(control.slider.isSliderDown() for control in base_ranges):
            return
        scale = round_significant(typical_weight, 1)
        for control, (minimum, maximum) in base_ranges.items():
            control.slider_range = (minimum * scale, maximum * scale)

    def _set_temperature(self, temperature: float, gesture: object) -> None:
        self._submit_edit(SetValue(IsingState.temperature, temperature), "Change temperature", gesture)

    def _set_field(self, field: float, gesture: object) -> None:
        self._submit_edit(SetValue(IsingState.field, field), "Change field", gesture)

    def _on_layer_entered(self, value: float) -> None:
        layer_index = round(min(value, self.layer_slider.slider_range[1]))
        self.layer_slider.show_value(layer_index)
        self.layer_changed.emit(layer_index)
