"""Projector mode: full screen, a larger font, and no menu bar or status bar."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMainWindow

_REFERENCE_SCREEN_WIDTH = 1050  # in pixels; the default font would be large enough on a screen this wide
_MIN_FONT_SCALE = 1.2
_PROJECTOR_MARGINS = (2, 8, 0, 8)
_DEFAULT_MARGINS = (0, 0, 0, 0)


class ProjectorMode:
    """Puts `window` in projector mode, from construction until `restore_window`."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._original_font = QApplication.font()
        self._original_window_state = window.windowState()

        font_scale = max(_MIN_FONT_SCALE, window.screen().size().width() / _REFERENCE_SCREEN_WIDTH)
        font = QApplication.font()
        font.setPointSizeF(font.pointSizeF() * font_scale)
        QApplication.setFont(font)
        self._set_bars_visible(False)
        _reapply_style_sheet()
        window.setWindowState(self._original_window_state | Qt.WindowState.WindowFullScreen)

    def restore_window(self) -> None:
        QApplication.setFont(self._original_font)
        self._set_bars_visible(True)
        _reapply_style_sheet()
        self._window.setWindowState(self._original_window_state)

    def _set_bars_visible(self, is_visible: bool) -> None:
        self._window.menuBar().setVisible(is_visible)
        self._window.statusBar().setVisible(is_visible)
        if central_widget := self._window.centralWidget():
            margins = _DEFAULT_MARGINS if is_visible else _PROJECTOR_MARGINS
            central_widget.setContentsMargins(*margins)


def _reapply_style_sheet() -> None:
    """Under a style sheet, widgets adopt a new application font only when the sheet is set again."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyleSheet(application.styleSheet())
