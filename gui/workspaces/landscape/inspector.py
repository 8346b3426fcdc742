"""The landscape's controls: the surface, the descent methods, and the random-restart search."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QLabel, QWidget

from engine.models.landscape.settings import MAX_NOISE_DECAY_STEPS, MAX_RESTARTS_PER_ROUND, DescentMethod
from engine.models.landscape.surfaces import SurfaceName
from engine.models.landscape.trajectories import TrajectoryStatus
from engine.scenes.landscape.edits import ChangeLandscapeSettings, ClearTrajectories, StartRandomRestarts
from engine.scenes.landscape.snapshot import BatchSnapshot, LandscapeSnapshot
from gui import text, theme
from gui.widgets.bound_controls import BoundControls
from gui.widgets.layout import (
    CollapsibleSection,
    create_button,
    create_card,
    create_check_box,
    create_column,
    create_label,
    create_live_label,
    create_row,
)
from gui.workspaces.landscape.host import LandscapeHost
from gui.workspaces.landscape.styles import METHOD_COLORS, METHOD_NAMES

_SURFACE_OPTIONS: dict[str, SurfaceName] = {
    "Hills and valleys": "hills",
    "Egg box": "egg-box",
    "Winding ravine": "ravine",
    "Saddle": "saddle",
    "Bowl, x² + y²": "bowl",
    "A real net's loss": "network",
}
_METHOD_TOOLTIPS = {
    DescentMethod.GRADIENT_DESCENT: "Gradient descent: each step is the slope times the rate",
    DescentMethod.STOCHASTIC: "Stochastic descent: the slope is judged from a few examples, so each step is noisy",
    DescentMethod.MOMENTUM: "A heavy ball: it keeps nine tenths of its last step",
    DescentMethod.ADAM: "Momentum, with each direction's step divided by its usual slope",
}


class LandscapeInspector(QWidget):
    """The sidebar of the landscape workspace. `controls` is keyed by the settings' scene file keys."""

    def __init__(self, workspace: LandscapeHost) -> None:
        super().__init__()
        self._workspace = workspace
        self.controls = BoundControls(self._on_settings_changed)
        surface_row = self.controls.add_combo_box(
            "surface", "Surface", "The land that the balls roll on", _SURFACE_OPTIONS
        )
        self.setLayout(
            create_column(create_card(surface_row), self._create_method_card(), self._create_search_card())
        )

    def show_snapshot(self, snapshot: LandscapeSnapshot) -> None:
        latest_drop = snapshot.latest_drop
        for method, label in self.status_labels.items():
            label.setText(_format_status(latest_drop[method]) if method in latest_drop else "")

        search = snapshot.search
        self._search_label.setVisible(search is not None)
        if search:
            self._search_label.setText(
                f"Round {search.round_count}, best loss {_format_loss(search.best_point[2])}"
            )

        if self._workspace.session.is_synchronized:  # otherwise the snapshot predates the user's latest input
            self.controls.show_values(snapshot.settings.model_dump())
            for method, check_box in self._method_check_boxes.items():
                check_box.setChecked(method in snapshot.settings.methods)

    def _create_method_card(self) -> QFrame:
        self._method_check_boxes = {method: self._create_method_check_box(method) for method in DescentMethod}
        self.status_labels = {method: _create_status_label() for method in DescentMethod}
        method_rows = [
            create_row(self._method_check_boxes[method], (self.status_labels[method], 1))
            for method in DescentMethod
        ]
        rate_slider = self.controls.add_slider(
            "rate", "Learning rate", "The size of a step, for each unit of slope", (0.001, 3), log_scale=True
        )
        noise_slider = self.controls.add_slider(
            "noise", "Stochastic noise", "How hard the stochastic ball is shaken at first", (0, 10)
        )
        return create_card(create_label("The race", "heading"), *method_rows, rate_slider, noise_slider)

    def _create_method_check_box(self, method: DescentMethod) -> QCheckBox:
        name = METHOD_NAMES[method]
        check_box = create_check_box(name, _METHOD_TOOLTIPS[method], partial(self._on_method_toggled, method))
        check_box.setIcon(theme.get_icon(f"alpha-{name[0].lower()}-circle", METHOD_COLORS[method]))
        return check_box

    def _create_search_card(self) -> QFrame:
        workspace = self._workspace
        self.search_button = create_button(
            "Many restarts",
            "Drop plain balls all over, in rounds that share their best result",
            lambda: workspace.apply_and_play(StartRandomRestarts()),
            primary=True,
        )
        clear_button = create_button(
            "Clear", "Take every ball off the map", lambda: workspace.session.apply_edit(ClearTrajectories())
        )
        self._search_label = create_live_label("muted")
        noise_decay_row = self.controls.add_number_edit(
            "cooling",
            "Steps of noise",
            "The noise dies away over so many steps",
            minimum=1,
            maximum=MAX_NOISE_DECAY_STEPS,
            is_integer=True,
        )
        round_size_row = self.controls.add_number_edit(
            "searchers",
            "Balls in a round",
            "Of the restarts",
            minimum=2,
            maximum=MAX_RESTARTS_PER_ROUND,
            is_integer=True,
        )
        return create_card(
            create_row((self.search_button, 2), (clear_button, 1)),
            self._search_label,
            CollapsibleSection(
                "More", "The noise's schedule, and the size of a round", noise_decay_row, round_size_row
            ),
        )

    def _on_settings_changed(self, values_by_key: dict[str, object], gesture: object) -> None:
        edit = ChangeLandscapeSettings(values_by_key)
        if "surface" in values_by_key:
            self._workspace.apply_and_play(edit)
        else:
            self._workspace.session.apply_edit(edit, gesture=gesture)

    def _on_method_toggled(self, toggled_method: DescentMethod, is_checked: bool) -> None:
        methods = [method for method, check_box in self._method_check_boxes.items() if check_box.isChecked()]
        if methods:
            self._workspace.apply_and_play(ChangeLandscapeSettings({"balls": methods}))
        else:
            self._method_check_boxes[toggled_method].setChecked(True)  # at least one method is required


def _create_status_label() -> QLabel:
    label = create_live_label("muted", "How this ball stands in the latest race")
    label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return label


def _format_status(batch: BatchSnapshot) -> str:
    match batch.status:
        case TrajectoryStatus.RUNNING:
            return f"loss {_format_loss(batch.path[-1, 0, 2])}"
        case TrajectoryStatus.CONVERGED:
            return f"flag in {batch.step_count:,}" if batch.is_at_global_minimum else "stuck"
        case TrajectoryStatus.DIVERGED:
            return "ran away"


def _format_loss(loss: float) -> str:
    return text.format_number(round(loss, 3), 3)
