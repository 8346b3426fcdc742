"""The card that shows a Boltzmann machine's visible units and its training patterns."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QFrame

from engine.scenes.boltzmann.edits import AddPattern, RemovePattern
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from engine.scenes.boltzmann.state import Evaluation
from engine.scenes.ising.edits import SetSpins
from engine.scenes.ising.rendering import Diagram
from gui import text
from gui.session import Session
from gui.widgets.layout import create_button, create_column, create_label, create_live_label, create_row
from gui.widgets.pixel_canvas import PixelCanvas
from gui.widgets.tile_grid import TileGrid
from gui.workspaces.boltzmann.viewport import render_units


class PatternCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._visible_units: NDArray[np.bool_] = np.zeros(0, bool)
        self._patterns: NDArray[np.bool_] = np.zeros((0, 0), bool)  # (pattern_count, rows, columns)
        self._captions: list[str] = []
        self.setObjectName("card")

        self.heading_label = create_live_label("heading")
        self.visible_canvas = PixelCanvas("The visible atoms. Click one to pause and flip it", show_grid=True)
        self.visible_canvas.cell_clicked.connect(lambda unit, _: self._flip_unit(unit))
        self._tiles_title = create_live_label("muted")
        self.tiles = TileGrid(
            "The patterns to learn. Click one to put it on the visible atoms", min_tile_width=36
        )
        self.tiles.tile_selected.connect(self._on_tile_selected)
        self.add_button = create_button(
            "Add",
            "Add the visible atoms to the patterns",
            lambda: session.apply_edit(AddPattern(self._visible_units)),
            "plus",
        )
        self.remove_button = create_button(
            "Remove",
            "Remove the chosen pattern",
            lambda: session.apply_edit(RemovePattern(self.tiles.selected_index)),
            "minus",
        )

        buttons = create_row(self.add_button, self.remove_button)
        controls = create_column(None, create_label("The visible atoms", "muted"), buttons, None)
        visible_row = create_row((self.visible_canvas, 1), controls)
        self.setLayout(
            create_column(
                self.heading_label,
                (visible_row, 2),
                self._tiles_title,
                (self.tiles, 3),
                margins=(10, 8, 10, 6),
            )
        )

    def show_snapshot(self, snapshot: BoltzmannSnapshot, heading: str) -> None:
        task = snapshot.task
        diagram = snapshot.rendering
        assert isinstance(diagram, Diagram)
        self.heading_label.setText(heading)
        self._visible_units = diagram.state[: task.visible_count] > 0
        clamped = diagram.clamped[: task.visible_count].reshape(task.shape)
        self.visible_canvas.show_image(
            render_units(self._visible_units, task.shape), clamped if clamped.any() else None
        )

        pattern_count = len(task.patterns)
        self.remove_button.setEnabled(pattern_count > 1 and 0 <= self.tiles.selected_index < pattern_count)
        title, captions = _describe_patterns(snapshot.evaluation)
        self._tiles_title.setText(title)
        patterns = task.patterns.reshape(pattern_count, *task.shape)
        if captions == self._captions and np.array_equal(patterns, self._patterns):
            return
        self._patterns = patterns
        self._captions = captions
        has_captions = len(captions) == pattern_count  # the evaluation lags behind an edit of the patterns
        self.tiles.show_tiles(
            pattern_count,
            task.shape,
            lambda index: render_units(patterns[index], task.shape),
            captions.__getitem__ if has_captions else None,
        )

    def _on_tile_selected(self, index: int) -> None:
        self.tiles.select(index)
        self.remove_button.setEnabled(False)  # the next snapshot enables it if a pattern can be removed
        if index >= 0:
            pattern = self._patterns[index].ravel()
            self._pause_and_set_units(np.arange(len(pattern)), pattern)

    def _flip_unit(self, unit: int) -> None:
        unit_indices = np.array([unit])
        self._pause_and_set_units(unit_indices, ~self._visible_units[unit_indices])

    def _pause_and_set_units(self, unit_indices: NDArray[np.integer], is_on: NDArray[np.bool_]) -> None:
        self._session.set_playing(False)
        self._session.apply_edit(SetSpins(unit_indices, up=is_on))


def _describe_patterns(evaluation: Evaluation) -> tuple[str, list[str]]:
    """Return the title of the pattern grid, and a caption for each pattern if there is anything to report."""
    if evaluation.codes:
        return "The patterns, and their hidden codes", evaluation.codes.bit_strings
    if evaluation.fit:
        probabilities = evaluation.fit.pattern_probabilities
        captions = [text.format_percent(round(probability, 3)) for probability in probabilities]
        return "The patterns, and their probabilities", captions
    return "The patterns", []
