"""The inspector card that edits the selected spin or bond."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from engine.models.ising.layouts import GraphLayout, LatticeLayout
from engine.scenes.ising.edits import ClampSpins, SetSpinField, SetWeight
from engine.scenes.ising.rendering import Diagram
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.topology_edits import MoveOrRenameSpin
from gui.session import Session
from gui.widgets.layout import (
    create_button,
    create_check_box,
    create_line_edit,
    create_live_label,
    setup_card,
)
from gui.widgets.number_fields import NumberSlider
from gui.workspaces.ising.viewport import HitTarget

# The slider ranges for weights of magnitude 1.
WEIGHT_RANGE = (-3, 3)
FIELD_RANGE = (-2, 2)

_MAX_NAME_LENGTH = 40


class SelectionCard(QFrame):
    """The weight of a bond, or the name, field and clamp of a spin. Hidden while nothing is selected."""

    deletion_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._element_index = -1  # of the displayed spin or bond
        self._title_label = create_live_label("heading")
        self.name_field = create_line_edit("Name", "This atom's name", _MAX_NAME_LENGTH)
        self.weight_slider = NumberSlider(
            "Weight", "Positive lines its atoms up, negative opposes them", WEIGHT_RANGE
        )
        self.bias_slider = NumberSlider("Its own field", "A push on this atom alone (its bias)", FIELD_RANGE)
        self.clamp_checkbox = create_check_box(
            "Pinned (clamped)", "Hold this atom as it is", self._set_clamped
        )
        self.delete_button = create_button(
            "Delete", "Remove it from the network (Delete)", self._request_deletion, "delete-outline"
        )
        self.name_field.editingFinished.connect(self._commit_name)
        self.weight_slider.changed.connect(self._set_weight)
        self.bias_slider.changed.connect(self._set_bias)
        setup_card(
            self,
            self._title_label,
            self.name_field,
            self.weight_slider,
            self.bias_slider,
            self.clamp_checkbox,
            self.delete_button,
        )
        self.hide()

    def show_selection(self, snapshot: IsingSnapshot, target: HitTarget | None) -> None:
        """Display `target`, or hide the card if the snapshot's diagram does not contain it."""
        diagram = snapshot.rendering
        if target is None or not isinstance(diagram, Diagram):
            self.hide()
            return
        row = target.find_row(diagram)
        self.setVisible(row is not None)
        if row is None:
            return
        self._element_index = target.element_index
        is_graph = isinstance(snapshot.layout, GraphLayout)
        self.weight_slider.setVisible(target.is_bond)
        self.bias_slider.setVisible(not target.is_bond)
        self.clamp_checkbox.setVisible(not target.is_bond)
        self.name_field.setVisible(is_graph and not target.is_bond)
        self.delete_button.setVisible(is_graph)
        if target.is_bond:
            self._show_bond(snapshot.layout, diagram, row)
        else:
            self._show_spin(snapshot.layout, diagram, row)

    def _show_bond(self, layout: LatticeLayout | GraphLayout, diagram: Diagram, row: int) -> None:
        if isinstance(layout, GraphLayout):
            spin_names = " – ".join(layout.get_spin_name(spin_index) for spin_index in diagram.edges[row])
            self._title_label.setText(f"Bond: {spin_names}")
        else:
            self._title_label.setText("The selected bond")
        self.weight_slider.show_value(float(diagram.weights[row]))

    def _show_spin(self, layout: LatticeLayout | GraphLayout, diagram: Diagram, row: int) -> None:
        spin_index = self._element_index
        if isinstance(layout, GraphLayout):
            self._title_label.setText(f"Atom {spin_index}")
            if not self.name_field.hasFocus():
                self.name_field.setText(layout.names[spin_index] if layout.names else "")
        else:
            self._title_label.setText(f"Atom at {layout.get_spin_name(spin_index)}")
        self.bias_slider.show_value(float(diagram.fields[row]))
        self.clamp_checkbox.setChecked(bool(diagram.clamped[row]))

    def _set_weight(self, weight: float, gesture: object) -> None:
        self._session.apply_edit(SetWeight(self._element_index, weight), gesture=gesture)

    def _set_bias(self, bias: float, gesture: object) -> None:
        self._session.apply_edit(SetSpinField(self._element_index, bias), gesture=gesture)

    def _set_clamped(self, is_clamped: bool) -> None:
        self._session.apply_edit(ClampSpins(np.array([self._element_index]), clamped=is_clamped))

    def _commit_name(self) -> None:
        if self.name_field.isModified():
            self.name_field.setModified(False)
            edit = MoveOrRenameSpin(self._element_index, name=self.name_field.text().strip())
            self._session.apply_edit(edit, "Name atom")
        self.name_field.clearFocus()

    def _request_deletion(self) -> None:
        self.deletion_requested.emit()
