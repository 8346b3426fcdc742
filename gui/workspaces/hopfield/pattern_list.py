"""The card that lists a Hopfield network's memories, under the result of the current recall."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QSizePolicy

from engine.models.hopfield.memories import MAX_NAME_LENGTH, Memories
from engine.scenes.hopfield.edits import RemoveMemory, ShowMemory, StoreMemories
from engine.scenes.hopfield.snapshot import HopfieldSnapshot
from engine.scenes.ising.snapshot import get_display_size
from gui import text, theme
from gui.widgets.images import create_intensity_image
from gui.widgets.layout import (
    create_button,
    create_label,
    create_line_edit,
    create_live_label,
    create_row,
    setup_card,
)
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.hopfield.recall_text import describe_recall_result

_NO_SELECTION = -1


class PatternList(QFrame):
    edit_requested = Signal(object)  # an Edit[HopfieldState]
    hover_text_changed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._memories: Memories | None = None
        self._pattern_shape = (0, 0)

        self.result_label = create_live_label("heading")
        self.explanation_label = create_label(style="muted", wrap=True)
        self.explanation_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Always two lines high, so that the layout does not move as the text changes.
        self.explanation_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.explanation_label.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)

        self.tiles = TileGrid(
            "The memories. Click one to put it on the atoms. ⚠ marks one that is not stable",
            placeholder_text="No memories yet",
        )
        self.tiles.tile_selected.connect(self._on_tile_selected)
        self.tiles.tile_hovered.connect(self._on_tile_hovered)

        self.name_edit = create_line_edit("Name", "The new memory's name", MAX_NAME_LENGTH)
        self.name_edit.returnPressed.connect(self._store_current_state)
        self.store_button = create_button(
            "Store", "Remember the picture that is on the atoms", self._store_current_state, "plus"
        )
        self.forget_button = create_button(
            "Forget", "Take the chosen memory out of the weights", self._remove_selected_memory, "minus"
        )
        controls = create_row((self.name_edit, 1), self.store_button, self.forget_button)
        setup_card(self, self.result_label, self.explanation_label, (self.tiles, 1), controls)
        self._select(_NO_SELECTION)

    def show_snapshot(self, snapshot: HopfieldSnapshot) -> None:
        heading, explanation = describe_recall_result(snapshot.recall_result, snapshot.memories)
        self.result_label.setText(heading)
        self.explanation_label.setText(explanation)
        width, height = get_display_size(snapshot.layout)
        if snapshot.memories != self._memories or (height, width) != self._pattern_shape:
            self._show_memories(snapshot.memories, (height, width))

    def _show_memories(self, memories: Memories, shape: tuple[int, int]) -> None:
        if self._memories is None or len(memories) != len(self._memories):
            self._select(_NO_SELECTION)
        self._memories = memories
        self._pattern_shape = shape

        def render_tile(index: int) -> QImage:
            return create_intensity_image(
                memories.patterns[index].reshape(shape) > 0, theme.current.spin_colormap
            )

        def format_caption(index: int) -> str:
            name = memories.names[index] or str(index + 1)
            return name if memories.stable_mask[index] else f"⚠ {name}"

        self.tiles.show_tiles(len(memories), shape, render_tile, format_caption)

    def _select(self, index: int) -> None:
        self.tiles.select(index)
        self.forget_button.setEnabled(index >= 0)

    def _on_tile_selected(self, index: int) -> None:
        self._select(index)
        if index >= 0:
            self.edit_requested.emit(ShowMemory(index))

    def _on_tile_hovered(self, index: int) -> None:
        if not self._memories or index < 0:
            self.hover_text_changed.emit("")
            return
        name = text.capitalize_first(self._memories.get_name(index))
        stability = "stable" if self._memories.stable_mask[index] else "not stable: left alone, it changes"
        self.hover_text_changed.emit(f"{name} is {stability}")

    def _store_current_state(self) -> None:
        self.edit_requested.emit(StoreMemories(names=(self.name_edit.text().strip(),)))
        self.name_edit.clear()
        self.name_edit.clearFocus()

    def _remove_selected_memory(self) -> None:
        self.edit_requested.emit(RemoveMemory(self.tiles.selected_index))
