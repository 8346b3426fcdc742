"""The inspector card that edits the selected hidden unit."""

from PySide6.QtWidgets import QFrame

from engine.models.rbm.chains import UNCLAMPED
from engine.scenes.rbm.edits.inputs import ClampHidden
from engine.scenes.rbm.edits.parameters import AddHiddenUnit, RemoveHiddenUnit, SetUnitParameters
from engine.scenes.rbm.snapshot import RBMSnapshot
from gui import text
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import (
    ComboBox,
    create_button,
    create_label,
    create_live_label,
    create_row,
    setup_card,
)
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.rbm.host import NO_UNIT, RBMHost

_CLAMP_OPTIONS: dict[str, object] = {"Free": UNCLAMPED, "Clamped on": 1, "Clamped off": 0}


class HiddenUnitCard(QFrame):
    """The clamp and bias of the selected unit. Hidden while no unit is selected."""

    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._title_label = create_live_label("heading")
        self.clamp_combo = with_control_id(
            "hold this atom",
            ComboBox(_CLAMP_OPTIONS, "Hold this atom, and see what it draws", self._set_clamp),
        )
        self.bias_field = NumberEdit("This hidden atom's own push")
        self.bias_field.changed.connect(self._set_bias)
        self.add_button = create_button(
            "Add one", "Add a hidden atom with no weights", self._add_unit, "plus"
        )
        self.remove_button = create_button(
            "Remove it", "Remove this hidden atom", self._remove_unit, "delete-outline"
        )
        setup_card(
            self,
            self._title_label,
            create_row((self.clamp_combo, 1), create_label("Bias"), self.bias_field),
            create_row(self.add_button, self.remove_button, spacing=3),
        )
        self.hide()

    def show_snapshot(self, snapshot: RBMSnapshot, is_synchronized: bool) -> None:
        unit_index = self._workspace.selected_unit
        self.setVisible(unit_index != NO_UNIT)
        if unit_index == NO_UNIT or not is_synchronized:
            return
        self._title_label.setText(text.capitalize_first(snapshot.convention.get_hidden_name(unit_index)))
        self.clamp_combo.show_value(int(snapshot.hidden_clamps[unit_index]))
        # Six significant digits hide the rounding error of float32.
        self.bias_field.show_value(float(f"{snapshot.parameters.hidden_bias[unit_index]:.6g}"))

    def _set_clamp(self, clamp_value: int) -> None:
        self._session.apply_edit(ClampHidden(self._workspace.selected_unit, clamp_value))

    def _set_bias(self, bias: float) -> None:
        self._session.apply_edit(SetUnitParameters(self._workspace.selected_unit, bias=bias))

    def _add_unit(self) -> None:
        self._session.apply_edit(AddHiddenUnit())
        self._workspace.select_unit_when_added(len(self._workspace.snapshot.hidden_states))

    def _remove_unit(self) -> None:
        self._session.apply_edit(RemoveHiddenUnit(self._workspace.selected_unit))
        self._workspace.select_unit(NO_UNIT)
