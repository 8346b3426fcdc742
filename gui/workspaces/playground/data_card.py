"""The choice of dataset, and the controls for its generation and split."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QToolButton, QWidget

from engine.models.playground.settings import MAX_SYNTHETIC_EXAMPLES, DataSource, PlaygroundSettings
from engine.models.playground.synthetic_data import MAX_COORDINATE, generate_dataset
from engine.scenes.playground.edits import ChangeSettings, ErasePoints
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui import text, theme
from gui.widgets.bound_controls import BoundControls
from gui.widgets.layout import (
    CollapsibleSection,
    create_action,
    create_group,
    create_live_label,
    create_row,
    create_tool_button,
    setup_card,
)
from gui.workspaces.playground.host import PlaygroundHost
from gui.workspaces.playground.markers import draw_markers

_SOURCE_NAMES = {
    DataSource.XOR: "XOR",
    DataSource.QUADRANTS: "Quadrants",
    DataSource.CIRCLES: "Circles",
    DataSource.MOONS: "Moons",
    DataSource.SPIRALS: "Spirals",
    DataSource.BLOBS: "Three blobs",
    DataSource.POINTS: "Your own points",
    DataSource.TABLE: "Your own table…",
}
_SOURCE_ICON_NAMES = {DataSource.POINTS: "gesture-tap", DataSource.TABLE: "file-table-outline"}
_BUTTONS_PER_ROW = 4
_ICON_SIDE = 38


class DataCard(QFrame):
    """Adds its settings' controls to `controls`, which the inspector shares among its cards."""

    def __init__(self, workspace: PlaygroundHost, controls: BoundControls) -> None:
        super().__init__()
        self._workspace = workspace
        self.source_label = create_live_label("heading")
        clear_action = create_action(
            self,
            "Clear",
            "Erase every point",
            lambda: workspace.apply_edit(ErasePoints()),
            icon="delete-outline",
        )
        self._clear_button = create_tool_button(clear_action)
        self._clear_button.setStyleSheet("QToolButton { padding: 0 }")

        self.source_buttons = {source: self._create_source_button(source) for source in DataSource}
        button_grid = QGridLayout()
        button_grid.setSpacing(2)
        for index, button in enumerate(self.source_buttons.values()):
            row, column = divmod(index, _BUTTONS_PER_ROW)
            button_grid.addWidget(button, row, column)

        self._generator_group = _create_generator_group(controls)
        test_fraction_slider = controls.add_slider(
            "test_share",
            "Test share",
            "The share of examples that is held out and never trained on",
            (0, 0.9),
        )
        self._options_section = CollapsibleSection(
            "Noise and test share",
            "How the examples are made and split",
            self._generator_group,
            test_fraction_slider,
        )
        setup_card(
            self, create_row((self.source_label, 1), self._clear_button), button_grid, self._options_section
        )

    def show_snapshot(self, snapshot: PlaygroundSnapshot) -> None:
        current_source = snapshot.settings.data
        dataset = snapshot.problem.dataset
        for source, button in self.source_buttons.items():
            button.setChecked(source is current_source)
        dataset_name = dataset.table_name or _SOURCE_NAMES[current_source]
        self.source_label.setText(f"{dataset_name}: {len(dataset):,} examples")
        self._generator_group.setVisible(current_source.is_random)
        self._options_section.setVisible(current_source is not DataSource.XOR)
        self._clear_button.setVisible(current_source is DataSource.POINTS)

    def _create_source_button(self, source: DataSource) -> QToolButton:
        button = QToolButton()
        button.setIconSize(QSize(_ICON_SIDE, _ICON_SIDE))
        button.setText(_SOURCE_NAMES[source])
        button.setIcon(_create_source_icon(source, self.devicePixelRatioF()))
        button.setToolTip(text.format_tooltip(_SOURCE_NAMES[source]))
        button.setStyleSheet("QToolButton { padding: 1px 5px }")
        button.setCheckable(True)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(partial(self._on_source_clicked, source))
        return button

    def _on_source_clicked(self, source: DataSource) -> None:
        self.source_buttons[source].toggle()  # revert the click; the next snapshot checks the right button
        if source is DataSource.TABLE:
            self._workspace.prompt_for_table()
        else:
            self._workspace.apply_edit(ChangeSettings({"data": source}))


def _create_generator_group(controls: BoundControls) -> QWidget:
    return create_group(
        controls.add_slider("noise", "Noise", "How far the points are scattered", (0, 1)),
        controls.add_number_edit(
            "count", "Examples", "How many points are made", 4, MAX_SYNTHETIC_EXAMPLES, is_integer=True
        ),
        controls.add_number_edit(
            "data_seed", "Seed of the data", "Another seed makes other points", 0, 2**31, is_integer=True
        ),
    )


def _create_source_icon(source: DataSource, pixel_ratio: float) -> QIcon:
    """Return a small scatter plot of a generated dataset, or a symbol for a dataset that the user supplies."""
    if source in _SOURCE_ICON_NAMES:
        return theme.get_icon(_SOURCE_ICON_NAMES[source], theme.current.muted)
    example_count = 110 if source is DataSource.SPIRALS else 70
    marker_radius = 5 if source is DataSource.XOR else 1.9
    dataset = generate_dataset(PlaygroundSettings(data=source, example_count=example_count))
    centers = _ICON_SIDE * (0.5 + dataset.inputs * (1, -1) / (2 * MAX_COORDINATE))  # pixel rows run downwards

    pixmap = QPixmap(QSize(_ICON_SIDE, _ICON_SIDE) * pixel_ratio)
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_markers(painter, centers, dataset.labels, marker_radius)
    return QIcon(pixmap)
