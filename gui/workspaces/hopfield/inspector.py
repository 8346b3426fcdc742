"""The sidebar controls of a Hopfield scene."""

import itertools
from functools import partial
from typing import override

from PySide6.QtWidgets import QWidget

from engine.core.masks import HALVES
from engine.models.hopfield.memories import MAX_SPIN_COUNT, LearningRule
from engine.runtime.edits import SetValue
from engine.scenes.hopfield.edits import CorruptCue, EraseCue, ResizeNetwork, SetLearningRule
from engine.scenes.hopfield.snapshot import HopfieldSnapshot
from engine.scenes.hopfield.state import HopfieldState
from engine.scenes.ising.snapshot import IsingSnapshot, get_display_size
from gui.session import Session
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import (
    CollapsibleSection,
    ComboBox,
    create_button,
    create_card,
    create_label,
    create_row,
)
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.hopfield.host import HopfieldHost
from gui.workspaces.ising.inspector import IsingInspector

RULE_NAMES = {
    LearningRule.PSEUDO_INVERSE: "Pseudo-inverse",
    LearningRule.STORKEY: "Storkey",
    LearningRule.HEBB: "Hebb",
}
_DEFAULT_NOISE_PERCENT = 20


class HopfieldInspector(IsingInspector):
    rescales_sliders = False

    def __init__(self, workspace: HopfieldHost) -> None:
        super().__init__(workspace)
        self.temperature_slider.slider_range = (0, 1.5)
        self.card_layout.insertWidget(0, self._create_cue_card(workspace))
        self.card_layout.insertWidget(1, self._create_rule_card(workspace.session))
        for card in (self.parameters_card, self.observables_card, self.model_card):
            card.hide()

    @override
    def show_snapshot(self, snapshot: IsingSnapshot, is_synchronized: bool) -> None:
        assert isinstance(snapshot, HopfieldSnapshot)
        super().show_snapshot(snapshot, is_synchronized)
        if is_synchronized:
            width, height = get_display_size(snapshot.layout)
            self.rule_combo.show_value(snapshot.memories.rule)
            self.update_mode_combo.show_value(snapshot.synchronous)
            self.width_field.show_value(width)
            self.height_field.show_value(height)

    def _create_cue_card(self, workspace: HopfieldHost) -> QWidget:
        self.recall_button = create_button(
            "Recall",
            "Let the atoms roll downhill from here (Space)",
            workspace.session.set_playing,
            "play",
            primary=True,
        )
        self.noise_field = with_control_id(
            "the per cent of the atoms to flip",
            NumberEdit("The per cent of the atoms to flip; 100 gives the negative", 0, 100),
        )
        self.noise_field.show_value(_DEFAULT_NOISE_PERCENT)
        self.noise_field.setFixedWidth(self.noise_field.width() // 2)
        seeds = itertools.count(1)

        def corrupt_cue() -> None:
            fraction = (self.noise_field.value or 0) / 100
            workspace.pause_and_apply(CorruptCue(fraction, next(seeds)))

        self.corrupt_button = create_button("Flip at random", "Corrupt the picture", corrupt_cue)
        self.erase_half_buttons = {
            half: create_button(
                "",
                f"Erase the {half} half",
                partial(workspace.pause_and_apply, EraseCue(half)),
                f"dock-{half}",
            )
            for half in HALVES
        }
        self.erase_all_button = create_button(
            "All", "Erase all of it", partial(workspace.pause_and_apply, EraseCue())
        )
        return create_card(
            create_label("Damage the picture", "heading"),
            create_row((self.corrupt_button, 1), self.noise_field, create_label("%")),
            create_row(
                create_label("Erase"), *self.erase_half_buttons.values(), self.erase_all_button, spacing=3
            ),
            self.recall_button,
        )

    def _create_rule_card(self, session: Session) -> QWidget:
        self.rule_combo = ComboBox(
            {name: rule for rule, name in RULE_NAMES.items()},
            "How memories become weights. Hebb's adds them up, so that similar ones blur together; Storkey's "
            "takes off what the net already knows; the pseudo-inverse makes every one stable",
            lambda rule: session.apply_edit(SetLearningRule(rule)),
        )
        self.update_mode_combo = ComboBox(
            {"One by one": False, "All at once": True},
            "Update the atoms in turn (asynchronously), or together (synchronously)",
            lambda synchronous: session.apply_edit(
                SetValue(HopfieldState.synchronous, synchronous), "Change the updates"
            ),
        )
        self.width_field = self._create_size_field("width")
        self.height_field = self._create_size_field("height")
        self.size_section = CollapsibleSection(
            "Size and temperature",
            "The number of atoms, and how much they jiggle",
            create_row(create_label("Size"), None, self.width_field, create_label("×"), self.height_field),
            self.temperature_slider,
        )
        return create_card(
            create_row(create_label("Rule"), (self.rule_combo, 1)),
            create_row(create_label("Update"), (self.update_mode_combo, 1)),
            self.size_section,
        )

    def _create_size_field(self, dimension_name: str) -> NumberEdit:
        tooltip = f"The net's {dimension_name}. It takes up to {MAX_SPIN_COUNT:,} atoms"
        field = NumberEdit(tooltip, 1, MAX_SPIN_COUNT, is_integer=True)
        field.setFixedWidth(field.width() * 2 // 3)
        field.changed.connect(lambda *_: self._resize_network())
        return field

    def _resize_network(self) -> None:
        width = int(self.width_field.value or 1)
        height = int(self.height_field.value or 1)
        self._submit_edit(ResizeNetwork(width, height))
