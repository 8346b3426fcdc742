"""The controls for the number, size and activation function of hidden layers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from engine.models.mlp.model import Activation
from gui import text
from gui.widgets.layout import create_action, create_label, create_row, create_tool_button

ACTIVATION_NAMES = {
    Activation.TANH: "tanh",
    Activation.RELU: "ReLU",
    Activation.SIGMOID: "sigmoid",
    Activation.LINEAR: "linear",
}

# In pixels.
_BUTTON_SIDE = 20
_MIN_BUTTON_WIDTH = 10


class Stepper(QWidget):
    """A count between a minus button and a plus button.

    Args:
        item_name: What is counted, for the tooltips.
        on_step: Called with -1 or 1 when a button is pressed. The count changes only through `show_value`.
    """

    def __init__(self, item_name: str, minimum: int, maximum: int, on_step: Callable[[int], object]) -> None:
        super().__init__()
        self._minimum = minimum
        self._maximum = maximum
        self._count_label = create_label(style="heading")
        self._count_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.decrement_button = _create_step_button(
            create_action(
                self, "Fewer", f"Take a {item_name} away", partial(on_step, -1), icon="minus-circle-outline"
            )
        )
        self.increment_button = _create_step_button(
            create_action(self, "More", f"Add a {item_name}", partial(on_step, 1), icon="plus-circle-outline")
        )
        self.setLayout(create_row(self.decrement_button, self._count_label, self.increment_button, spacing=1))
        self._set_button_width(_BUTTON_SIDE)

    def show_value(self, count: int) -> None:
        self._count_label.setText(str(count))
        self.decrement_button.setEnabled(count > self._minimum)
        self.increment_button.setEnabled(count < self._maximum)

    def fit_to_width(self, available_width: float) -> None:
        """Shrink the buttons, down to a minimum, so that the widget fits in `available_width` pixels."""
        button_width = (available_width - self._count_label.sizeHint().width() - 4) / 2
        self._set_button_width(int(min(max(button_width, _MIN_BUTTON_WIDTH), _BUTTON_SIDE)))

    def _set_button_width(self, width: int) -> None:
        for button in (self.decrement_button, self.increment_button):
            button.setFixedSize(width, _BUTTON_SIDE)
            button.setIconSize(QSize(width, width))
        self.resize(2 * width + self._count_label.sizeHint().width() + 2, _BUTTON_SIDE)


class ActivationButton(QToolButton):
    """Shows a layer's activation function, and opens a menu of the others."""

    def __init__(self, on_select: Callable[[Activation], object]) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setObjectName("muted")
        self.setStyleSheet("QToolButton { padding: 0 2px } QToolButton::menu-indicator { image: none }")
        self.setToolTip(text.format_tooltip("This layer's activation: click to choose another"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        menu = QMenu(self)
        for activation, name in ACTIVATION_NAMES.items():
            menu.addAction(create_action(self, name, name, partial(on_select, activation)))
        self.setMenu(menu)

    def show_value(self, activation: Activation) -> None:
        self.setText(f"{ACTIVATION_NAMES[activation]} ▾")


def _create_step_button(action: QAction) -> QToolButton:
    button = create_tool_button(action)
    button.setStyleSheet("QToolButton { padding: 0 }")
    button.setAutoRepeat(True)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button
