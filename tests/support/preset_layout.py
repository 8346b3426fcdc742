"""The layout check for one preset. The tests apply it to a sample, and the `layout` benchmark to every preset."""

from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QScrollBar, QTabBar

from gui import theme

_WINDOW_SIZE = (1280, 690)  # a 1280x720 screen, less the title bar
_MARGIN_PIXEL = (2, 300)  # in the window's left margin, which shows the background color
_CONTROL_TYPES = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit)


def assert_preset_draws_and_fits(driver, preset, with_every_panel):
    """Open `preset`, and check that it draws, that it fits the window, and that its controls have tooltips.

    Args:
        with_every_panel: Draw every available panel, and not only the one that the preset opens.
    """
    window = driver.window
    driver.open_preset(preset.name)
    workspace = driver.workspace
    assert window.hint_banner.message_label.text() == preset.hint

    for index, panel_name in enumerate(workspace.panel_types):
        if workspace.tabs.isTabVisible(index) and (with_every_panel or panel_name == workspace.panel_name):
            driver.open_panel(panel_name)
            assert window.grab().toImage().pixelColor(*_MARGIN_PIXEL).name() == theme.current.window

    assert window.size().toTuple() == _WINDOW_SIZE, preset.name
    assert workspace.sidebar.widget().width() <= workspace.sidebar.viewport().width(), preset.name
    for tool in workspace.tools:
        if tool.isVisible():  # a toolbar hides the buttons that overflow it
            assert window.transport.widgetForAction(tool).isVisible(), preset.name
    _assert_controls_have_tooltips(window, preset.name)


def _assert_controls_have_tooltips(window, preset_name):
    for control_type in _CONTROL_TYPES:
        for control in window.findChildren(control_type):
            is_exempt = isinstance(control, QScrollBar) or isinstance(control.parent(), QTabBar)
            if control.isVisible() and not is_exempt:
                assert control.toolTip(), (preset_name, control)
