"""Keyboard navigation, keyboard shortcuts and accessible names."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

from engine.scenes import presets
from gui.importing.crop_view import CropView
from gui.shell.view_discovery import find_views
from gui.widgets.layout import CollapsibleSection
from gui.widgets.shortcuts_dialog import ShortcutsDialog
from gui.widgets.tab_order import is_tab_stop
from tests.gui.helpers import get_first_preset_names_by_kind

Key = Qt.Key
SHIFT = Qt.KeyboardModifier.ShiftModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
MAX_TAB_STOP_COUNT = 150

# This DBN preset has few images, so it draws faster than the first.
PRESETS_BY_KIND = get_first_preset_names_by_kind() | {"deep": "name-the-moods"}


def press_tab():
    """Return the widget that has the focus afterwards."""
    QTest.keyClick(QApplication.focusWidget() or QApplication.activeWindow(), Key.Key_Tab)
    return QApplication.focusWidget()


def press_tab_until_focused(widget):
    for _ in range(MAX_TAB_STOP_COUNT):
        if press_tab() is widget:
            return
    pytest.fail(f"Tab never reached {widget}")


def is_internal_control(widget):
    """Return whether Qt created `widget` as a part of another widget."""
    if isinstance(widget, QScrollBar) or isinstance(widget.parent(), QTabBar | QLineEdit):
        return True
    return isinstance(widget, QAbstractButton) and isinstance(widget.parent(), QAbstractItemView)


def find_visible_controls(window):
    control_types = QAbstractButton | QAbstractSlider | QComboBox | QLineEdit
    return [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, control_types) and widget.isVisible() and not is_internal_control(widget)
    ]


def find_enabled_controls(window):
    return [control for control in find_visible_controls(window) if control.isEnabled()]


def get_accessible_name(widget):
    if isinstance(widget, QComboBox):
        return widget.accessibleName()  # its accessibility interface reports the selected option instead
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def assert_tab_reaches_every_control(window):
    focus_ring = window.keyboard_navigator.focus_ring
    visited_widgets = []
    while (widget := press_tab()) not in visited_widgets:
        visited_widgets.append(widget)
        assert focus_ring.isVisible()
        assert not focus_ring.target_rect.isEmpty(), get_accessible_name(widget)
    missed_controls = [control for control in find_enabled_controls(window) if control not in visited_widgets]
    assert [get_accessible_name(control) for control in missed_controls] == []


def assert_open_panel_is_accessible(window):
    _viewport, _panel_page, *views = find_views(window.workspace).values()
    tab_stops = [widget for widget in window.findChildren(QWidget) if is_tab_stop(widget)]
    for widget in find_visible_controls(window) + views + tab_stops:
        assert get_accessible_name(widget).strip(), (window.workspace.panel_name, widget, widget.toolTip())
    for control in find_enabled_controls(window):
        assert is_tab_stop(control), get_accessible_name(control)


@pytest.mark.parametrize("preset", PRESETS_BY_KIND.values())
def test_every_control_has_accessible_name_and_is_reached_by_tab(driver, preset):
    driver.open_preset(preset)
    driver.pause()
    workspace = driver.workspace
    for section in workspace.findChildren(CollapsibleSection):
        section.header_button.setChecked(True)
    driver.wait_until_idle()

    assert_tab_reaches_every_control(driver.window)
    for index, panel_name in enumerate(workspace.panel_types):
        if workspace.tabs.isTabVisible(index):
            driver.open_panel(panel_name)
            assert_open_panel_is_accessible(driver.window)


def test_arrow_keys_and_enter_edit_network(driver):
    driver.open_preset("star")
    viewport = driver.workspace.viewport
    hover_label = driver.window.status_bar.hover_label
    initial_state = driver.snapshot.rendering.state.copy()
    assert press_tab() is viewport
    driver.press_key(Key.Key_Return)
    assert (driver.snapshot.rendering.state != initial_state).tolist() == [True, False, False, False, False]

    driver.press_key(Key.Key_Right)
    assert "Bond of weight -50" in hover_label.text()
    driver.press_key(Key.Key_Return)
    driver.enter_text("7")
    assert 7 in driver.snapshot.rendering.weights
    assert viewport.hasFocus()

    driver.press_key(Key.Key_Right)
    assert hover_label.text().startswith("East")


def test_shift_arrow_keys_draw_stroke_that_is_undone_in_one_step(driver):
    driver.open_preset("draw")
    press_tab_until_focused(driver.workspace.viewport.visible_canvas)
    for _ in range(8):
        QTest.keyPress(QApplication.focusWidget(), Key.Key_Right, SHIFT)
    driver.press_key(Key.Key_Up)
    rows, columns = np.nonzero(driver.snapshot.canvas > 0.5)
    assert np.ptp(columns) >= 8
    assert np.ptp(rows) <= 2

    driver.undo()
    assert not driver.snapshot.canvas.any()


def test_typing_weight_on_diagram_returns_focus_to_diagram(driver):
    driver.open_preset("perceptron")
    diagram = driver.workspace.diagram
    press_tab_until_focused(diagram)
    driver.press_key(Key.Key_BracketRight)
    element = diagram.hovered_element
    driver.press_key(Key.Key_Return)
    driver.enter_text("1.25")
    assert getattr(driver.snapshot.truth_table.neurons[0], element.parameter_name) == 1.25
    assert diagram.hasFocus()


def test_space_activates_focused_control_until_escape_or_mouse_click(driver):
    driver.open_preset("trained-faces")
    check_box = driver.workspace.inspector.show_samples_checkbox
    focus_ring = driver.window.keyboard_navigator.focus_ring
    press_tab_until_focused(check_box)
    driver.press_key(Key.Key_Space)
    assert check_box.isChecked()
    assert driver.frame.is_playing

    driver.press_key(Key.Key_Escape)
    driver.press_key(Key.Key_Space)
    assert check_box.isChecked()
    assert not driver.frame.is_playing
    assert focus_ring.isHidden()

    press_tab()
    assert focus_ring.isVisible()
    QTest.mouseClick(driver.window.windowHandle(), Qt.MouseButton.LeftButton, pos=QPoint(1270, 600))
    assert focus_ring.isHidden()


def test_shortcuts_dialog_lists_scene_shortcuts_without_duplicates(driver):
    reset_keys = QKeySequence("Ctrl+R").toString(QKeySequence.SequenceFormat.NativeText)
    for preset in ("draw", "hopfield-draw", "xor", "name-the-moods"):
        driver.open_preset(preset)
        driver.trigger_menu_action("Keyboard shortcuts")
        [dialog] = [dialog for dialog in driver.window.findChildren(ShortcutsDialog) if dialog.isVisible()]
        assert dialog.width() <= 1280
        assert dialog.height() <= 690

        groups = [group for heading, group in dialog.shortcut_groups.items() if heading != "Without a mouse"]
        shortcuts = [shortcut for group in groups for shortcut in group]
        descriptions_by_keys = dict(shortcuts)
        assert len(descriptions_by_keys) == len(shortcuts), preset
        assert descriptions_by_keys[reset_keys] == "Reset"
        for tool in driver.workspace.tools:
            if tool.isVisible() and not tool.isSeparator():
                assert descriptions_by_keys[tool.shortcut().toString()] == tool.text()
        dialog.accept()


def test_gallery_expands_one_topic_and_search_opens_any_preset(driver):
    def get_visible_preset_names():
        return {
            preset.name
            for preset in presets.list_presets()
            if not gallery.items_by_name[preset.name].isHidden()
        }

    gallery = driver.window.gallery
    assert get_visible_preset_names() == set(presets.TOPICS["Magnets"])
    driver.press_key(Key.Key_F, CONTROL)
    QTest.keyClicks(gallery.search, "necker")
    assert get_visible_preset_names() == {"necker-cube"}

    driver.press_key(Key.Key_Return)
    assert driver.window.documents.source_path.stem == "necker-cube"
    assert get_visible_preset_names() == set(presets.TOPICS["Memories"])


@pytest.mark.parametrize(
    ("output_size", "expected_crop"), [(None, (2, 0, 92, 100)), ((8, 8), (2, 0, 92, 90))]
)
def test_arrow_keys_resize_and_move_crop_rectangle(qtbot, output_size, expected_crop):
    view = CropView(output_size)
    qtbot.addWidget(view)
    view.set_image(np.zeros((100, 100)))
    for _ in range(5):
        QTest.keyClick(view, Key.Key_Left, SHIFT)
    QTest.keyClick(view, Key.Key_Right)
    QTest.keyClick(view, Key.Key_Up)
    assert view.crop == pytest.approx(expected_crop)
