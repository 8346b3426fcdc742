"""The inspector card with the controls of the current mode: drawing, generation or completion."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QFrame, QWidget

from engine.core.masks import HALVES, create_half_mask
from engine.runtime.edits import SetValue
from engine.scenes.rbm.edits.inputs import AddNoise, ShowNextImage, UpdateInput
from engine.scenes.rbm.snapshot import RBMSnapshot
from engine.scenes.rbm.state import RBMMode, RBMState
from gui.widgets.layout import (
    create_button,
    create_check_box,
    create_group,
    create_label,
    create_row,
    setup_card,
)
from gui.widgets.number_fields import NumberSlider
from gui.workspaces.rbm.host import RBMHost
from gui.workspaces.rbm.training_card import is_trained

_MODE_TITLES = {
    RBMMode.DRAW: "Draw",
    RBMMode.GENERATE: "Daydream (Gibbs sampling)",
    RBMMode.COMPLETE: "Complete (clamped sampling)",
}


class ModeCard(QFrame):
    def __init__(self, workspace: RBMHost) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._title_label = create_label(style="heading")
        self._pages = {
            RBMMode.DRAW: self._create_draw_page(),
            RBMMode.GENERATE: self._create_generate_page(),
            RBMMode.COMPLETE: self._create_complete_page(),
        }
        for page in self._pages.values():
            page.hide()
        setup_card(self, self._title_label, *self._pages.values())

    def show_snapshot(self, snapshot: RBMSnapshot, is_synchronized: bool) -> None:
        for mode, page in self._pages.items():
            page.setVisible(mode is snapshot.mode)
        self._title_label.setText(_MODE_TITLES[snapshot.mode])
        if is_synchronized:
            self.temperature_slider.show_value(snapshot.temperature)
            self.standard_gibbs_checkbox.setChecked(not snapshot.uses_adaptation)
            self.standard_gibbs_checkbox.setEnabled(is_trained(snapshot.training))
            self.denoise_checkbox.setChecked(snapshot.denoise)

    def _create_draw_page(self) -> QWidget:
        self.clear_button = create_button("Clear", "Wipe the visible plane (C)", self._clear_canvas, "eraser")
        self.clear_button.setShortcut("C")
        return create_group(self.clear_button)

    def _create_generate_page(self) -> QWidget:
        self.temperature_slider = NumberSlider(
            "Temperature", "1 is the temperature at which it was trained", (0.2, 3), minimum=0.01
        )
        self.temperature_slider.changed.connect(self._set_temperature)
        self.standard_gibbs_checkbox = create_check_box(
            "Plain Gibbs sampling",
            "True samples of the machine, which tend to stay in one memory",
            self._set_standard_gibbs,
        )
        self.show_samples_checkbox = create_check_box(
            "Show the sampled atoms",
            "The atoms themselves, on or off, in place of their chances",
            lambda _: self._workspace.redraw(),
        )
        return create_group(self.temperature_slider, self.standard_gibbs_checkbox, self.show_samples_checkbox)

    def _create_complete_page(self) -> QWidget:
        self.hide_half_buttons = {
            half: create_button(half.title(), f"Hide the {half} half", partial(self._hide_half, half))
            for half in HALVES
        }
        for button in self.hide_half_buttons.values():
            button.setStyleSheet("padding: 5px 2px")  # so that all four fit in one row
        self.next_image_button = create_button(
            "Another picture",
            "Take the next training picture, or else a dreamed one (N)",
            lambda: self._session.apply_edit(ShowNextImage()),
        )
        self.next_image_button.setShortcut("N")
        self.add_noise_button = create_button(
            "Add noise",
            "Spoil the picture, and have the machine clean it",
            lambda: self._session.apply_edit(AddNoise()),
        )
        self.denoise_checkbox = create_check_box(
            "Remove noise", "Doubt the known pixels too, in place of clamping them", self._set_denoise
        )
        self.uncertainty_checkbox = create_check_box(
            "Show uncertainty",
            "How much the samples differ, pixel by pixel",
            lambda _: self._workspace.redraw(),
        )
        return create_group(
            create_label("Hide a half", "muted"),
            create_row(*self.hide_half_buttons.values(), spacing=3),
            create_row(self.next_image_button, self.add_noise_button, spacing=3),
            self.denoise_checkbox,
            self.uncertainty_checkbox,
        )

    def _clear_canvas(self) -> None:
        self._session.apply_edit(UpdateInput(canvas=np.zeros_like(self._workspace.snapshot.canvas)), "Clear")

    def _set_temperature(self, temperature: float, gesture: object) -> None:
        self._session.apply_edit(SetValue(RBMState.temperature, temperature), "Change temperature", gesture)

    def _set_standard_gibbs(self, is_enabled: bool) -> None:
        self._session.apply_edit(SetValue(RBMState.use_standard_gibbs, is_enabled), "Change the dream")

    def _set_denoise(self, is_enabled: bool) -> None:
        self._session.apply_edit(UpdateInput(denoise=is_enabled), "Change completion")

    def _hide_half(self, half: str) -> None:
        known_mask = create_half_mask(self._workspace.snapshot.canvas.shape, half)
        self._session.apply_edit(UpdateInput(known_mask=known_mask, denoise=False), "Hide a half")
