"""The toolbar with the playback controls, undo and redo, and the open workspace's tools."""

import math
from collections.abc import Collection

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar, QToolButton

from engine.runtime.worker import Frame
from gui import text, theme
from gui.session import Session
from gui.widgets.layout import create_action, create_label
from gui.widgets.number_fields import Slider

_WIDEST_SPEED_TEXT = "  8.88 k sweeps a second"


class TransportBar(QToolBar):
    """The main toolbar. Its speed slider is logarithmic, and its last position removes the speed limit.

    Attributes:
        speed_actions: The toolbar actions that contain the speed slider and its two labels.
    """

    def __init__(self, session: Session) -> None:
        super().__init__("Transport", movable=False, iconSize=QSize(20, 20))
        self._session = session
        self._step_name = "step"
        self._min_speed = 1.0
        self._max_speed = 100.0
        self._is_playing = True
        self._permanent_actions: list[QAction] = []

        self.play_action = create_action(self, "Pause", "Play or pause", self._toggle_playing, "Space")
        self.step_action = create_action(self, "Step", "Pause, and take one step", self._step_scene, ".")
        self.reset_action = create_action(
            self, "Reset", "Start again; this can be undone", self._reset_scene, "Ctrl+R"
        )
        self._icon_names = {self.step_action: "step-forward", self.reset_action: "restart"}
        self.addActions([self.play_action, self.step_action, self.reset_action])

        self.speed_slider = Slider("Speed, from one update a second to as fast as it goes")
        self.speed_slider.setFixedWidth(130)
        self.speed_slider.valueChanged.connect(self._on_speed_slider_moved)
        self._speed_label = create_label()
        speed_widgets = (create_label("  Speed "), self.speed_slider, self._speed_label)
        self.speed_actions = [self.addWidget(widget) for widget in speed_widgets]

    def add_history_actions(self, undo_action: QAction, redo_action: QAction) -> None:
        """Append the last permanent actions. Call this once, before `set_workspace`."""
        self._icon_names |= {undo_action: "undo", redo_action: "redo"}
        self.addActions([undo_action, redo_action])
        self.addSeparator()
        self._permanent_actions = self.actions()
        self.update_icons()

    def update_icons(self) -> None:
        """Set the icons for the current theme and playback state."""
        self.play_action.setIcon(
            theme.get_icon("pause" if self._is_playing else "play", theme.current.accent)
        )
        for action, icon_name in self._icon_names.items():
            action.setIcon(theme.get_icon(icon_name))

    def set_workspace(
        self, step_name: str, max_speed: float, tools: list[QAction], hidden_actions: Collection[QAction] = ()
    ) -> None:
        """Rebuild the toolbar for a workspace.

        Args:
            step_name: The display name of one simulation step.
            max_speed: The highest finite speed, in steps per second.
            tools: The workspace's actions, which follow the permanent actions.
            hidden_actions: The permanent actions and tools to omit.
        """
        self._step_name = step_name
        self._max_speed = max_speed
        self._speed_label.setFixedWidth(self.fontMetrics().horizontalAdvance(_WIDEST_SPEED_TEXT))
        self._remove_actions()
        self.addActions(
            [action for action in self._permanent_actions + tools if action not in hidden_actions]
        )
        self.setVisible(any(not action.isSeparator() for action in self.actions()))
        for tool in tools:
            button = self.widgetForAction(tool)
            if isinstance(button, QToolButton):
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def show_frame(self, frame: Frame, substep_name: str) -> None:
        if frame.is_playing != self._is_playing:
            self._is_playing = frame.is_playing
            self.play_action.setText("Pause" if frame.is_playing else "Play")
            self.update_icons()
        self._min_speed = frame.min_step
        self.speed_slider.show_fraction(
            math.log(frame.speed / self._min_speed) / math.log(self._max_speed / self._min_speed)
        )
        self._speed_label.setText(f"  {self._format_speed(frame, substep_name)}")

    def _format_speed(self, frame: Frame, substep_name: str) -> str:
        """Express the speed in steps per second, or in substeps per second if it is below one step."""
        if math.isinf(frame.speed):
            return "as fast as it goes"
        if frame.speed >= 1 or frame.min_step == 1:
            rate_text = text.format_si(frame.speed)
            unit = self._step_name
        else:
            rate_text = text.format_si(frame.speed / frame.min_step)
            unit = substep_name
        plural_suffix = "" if rate_text == "1" else "s"
        return f"{rate_text} {unit}{plural_suffix} a second"

    def _remove_actions(self) -> None:
        """Remove all actions and delete their buttons. `QToolBar.clear` would destroy the actions too."""
        for action in self.actions():
            widget = self.widgetForAction(action)
            self.removeAction(action)
            if widget and action not in self.speed_actions:
                widget.setParent(None)  # otherwise PySide retains the wrapper for the toolbar's lifetime
                widget.deleteLater()

    def _toggle_playing(self) -> None:
        self._session.post(lambda runner: runner.set_playing(not runner.is_playing))

    def _step_scene(self) -> None:
        self._session.post(lambda runner: runner.step())

    def _reset_scene(self) -> None:
        self._session.post(lambda runner: runner.history.apply(runner.simulation.create_reset_edit()))

    def _on_speed_slider_moved(self, position: int) -> None:
        speed = self._min_speed * (self._max_speed / self._min_speed) ** (position / Slider.STEP_COUNT)
        if position == Slider.STEP_COUNT:
            speed = math.inf
        elif speed >= 1:
            speed = float(f"{speed:.2g}")  # two significant digits
        self._session.post(lambda runner: runner.set_speed(speed))
