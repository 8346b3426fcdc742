"""The editing tools, which translate mouse and key events on the viewport into edits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from engine.core.masks import Stroke
from engine.models.ising.layouts import LatticeLayout
from engine.runtime.edits import Edit
from engine.scenes.ising.edits import ClampSpins, FlipSpin, PaintWeights, SetSpins, SetWeight
from engine.scenes.ising.topology_edits import AddBond, AddSpin, MoveOrRenameSpin
from gui import text
from gui.session import Session
from gui.widgets.control_id import with_control_id
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.ising.rounding import round_significant
from gui.workspaces.ising.viewport import BrushCursor, HitTarget, IsingViewport

_DRAG_THRESHOLD_PIXELS = 4
_PIXELS_PER_WEIGHT_SCALE = 30  # dragging a bond this far changes its weight by `_Drag.weight_scale`
_MIN_BRUSH_RADIUS = 0.45  # in lattice spacings
_WEIGHT_ENTRY_CHARACTERS = "+-0123456789\r"  # typed on a selected bond, these open the weight field


class Tool(Enum):
    EDIT = auto()
    BUILD = auto()
    WEIGHTS = auto()
    UP = auto()
    DOWN = auto()
    CLAMP = auto()


_SPIN_HINTS = {
    Tool.EDIT: "Click to flip it",
    Tool.CLAMP: "Click to pin or free it",
    Tool.BUILD: "Drag to another atom to join them",
}


class BrushSettings(NamedTuple):
    diameter: float  # in pixels
    weight: float  # painted by `Tool.WEIGHTS`
    clamps_spins: bool  # whether `Tool.UP` and `Tool.DOWN` also clamp what they paint


@dataclass
class _Drag:
    """The state of the mouse from a press to its release.

    Attributes:
        target: The spin or bond under the press.
        initial_weight: The weight of a bond target at the press.
        weight_scale: The magnitude that sets the sensitivity and precision of a bond drag.
        unclamps: Whether `Tool.CLAMP` removes clamps instead of adding them.
        gesture: A token that merges the drag's edits into one undo step.
    """

    start_position: QPointF
    last_position: QPointF
    button: Qt.MouseButton
    target: HitTarget | None
    unclamps: bool
    initial_weight: float = 0.0
    weight_scale: float = 1.0
    has_moved: bool = False
    gesture: object = field(default_factory=object)


class ToolController(QObject):
    """An event filter on the viewport that applies the current tool."""

    selection_requested = Signal(object)  # a HitTarget, or None to deselect
    deletion_requested = Signal()
    hover_text_changed = Signal(str)

    def __init__(
        self, session: Session, viewport: IsingViewport, get_brush_settings: Callable[[], BrushSettings]
    ) -> None:
        super().__init__(viewport)
        self.tool = Tool.EDIT
        self._session = session
        self._viewport = viewport
        self._get_brush_settings = get_brush_settings
        self._drag: _Drag | None = None
        self._edited_bond_index = -1
        self.weight_field = with_control_id("this bond's weight", NumberEdit("This bond's weight"))
        self.weight_field.setParent(viewport)
        self.weight_field.hide()
        self.weight_field.changed.connect(self._on_weight_entered)
        self.weight_field.installEventFilter(self)
        viewport.installEventFilter(self)

    @property
    def is_brush_active(self) -> bool:
        """Whether dragging paints. Brushes work only on lattices."""
        snapshot = self._viewport.snapshot
        if snapshot is None or self.tool in (Tool.EDIT, Tool.BUILD):
            return False
        return isinstance(snapshot.layout, LatticeLayout)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        event_type = event.type()
        if watched is not self._viewport:
            if event_type == QEvent.Type.FocusOut and self.weight_field.isVisible():
                self._close_weight_field()
            return False
        if self._viewport.snapshot is None:
            return False
        if isinstance(event, QMouseEvent):
            self._handle_mouse_event(event)
        elif isinstance(event, QKeyEvent):
            return self._handle_key_event(event)
        elif event_type == QEvent.Type.Leave:
            self._on_leave()
        return False

    def _handle_mouse_event(self, event: QMouseEvent) -> None:
        match event.type():
            case QEvent.Type.MouseButtonPress:
                self._on_press(event)
            case QEvent.Type.MouseButtonDblClick:
                self._on_double_click(event)
            case QEvent.Type.MouseButtonRelease:
                self._on_release(event)
            case _:
                self._on_move(event)
        self._viewport.update()

    def _handle_key_event(self, event: QKeyEvent) -> bool:
        """Return whether the event was consumed."""
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride):
            return False
        is_press = event.type() == QEvent.Type.KeyPress
        target = self._viewport.selected_target
        character = event.text()
        if target and target.is_bond and character and character in _WEIGHT_ENTRY_CHARACTERS:
            if is_press:
                self._open_weight_field(target, character.strip())
            event.accept()  # accepting ShortcutOverride takes priority over the window's shortcuts
            return True
        if is_press and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.deletion_requested.emit()
        elif is_press and event.key() == Qt.Key.Key_Escape:
            self.selection_requested.emit(None)
        return False

    def _on_leave(self) -> None:
        self._viewport.hovered_target = None
        self._viewport.brush_cursor = None
        self.hover_text_changed.emit("")
        self._viewport.update()

    def _on_press(self, event: QMouseEvent) -> None:
        position = event.position()
        button = event.button()
        target = self._viewport.find_target_at(position)
        drag = _Drag(position, position, button, target, unclamps=button == Qt.MouseButton.RightButton)
        diagram = self._viewport.diagram
        if diagram and target:
            row = target.find_row(diagram)
            if target.is_bond:
                drag.initial_weight = float(diagram.weights[row])
                drag.weight_scale = max(abs(drag.initial_weight), self._compute_typical_weight())
            elif diagram.clamped[row]:
                drag.unclamps = True
        self._drag = drag
        if self._is_painting(drag):
            self._paint_stroke(drag, position)

    def _on_double_click(self, event: QMouseEvent) -> None:
        target = self._viewport.find_target_at(event.position())
        if target and target.is_bond and not self.is_brush_active:
            self._open_weight_field(target)
        else:
            self._on_press(event)

    def _on_move(self, event: QMouseEvent) -> None:
        position = event.position()
        viewport = self._viewport
        if self.is_brush_active:
            viewport.brush_cursor = BrushCursor(position, self._compute_brush_radius() * viewport.scale)
        else:
            viewport.brush_cursor = None
        drag = self._drag
        if drag is None or not event.buttons():
            self._update_hover(position)
            return
        if (position - drag.start_position).manhattanLength() > _DRAG_THRESHOLD_PIXELS:
            drag.has_moved = True
        if self._is_painting(drag):
            self._paint_stroke(drag, position)
            drag.last_position = position
        elif drag.has_moved:
            self._apply_drag(drag, position)
            drag.last_position = position

    def _on_release(self, event: QMouseEvent) -> None:
        drag = self._drag
        had_pending_bond = self._viewport.pending_bond is not None
        self._drag = None
        self._viewport.pending_bond = None
        if drag is None or self.is_brush_active:
            return
        if had_pending_bond and drag.target:
            self._add_bond(drag.target, event.position())
        if drag.has_moved:
            return
        self.selection_requested.emit(drag.target)
        if drag.button == Qt.MouseButton.LeftButton:
            self._apply_click(drag, event.position())

    def _update_hover(self, position: QPointF) -> None:
        target = self._viewport.find_target_at(position)
        self._viewport.hovered_target = target
        self.hover_text_changed.emit(self._describe_target(target))
        self._viewport.setCursor(self._choose_cursor(target))

    def _choose_cursor(self, target: HitTarget | None) -> Qt.CursorShape:
        if target and not self.is_brush_active:
            return Qt.CursorShape.SizeVerCursor if target.is_bond else Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.OpenHandCursor if self.tool is Tool.EDIT else Qt.CursorShape.CrossCursor

    def _describe_target(self, target: HitTarget | None) -> str:
        snapshot = self._viewport.snapshot
        diagram = self._viewport.diagram
        if target is None or snapshot is None:
            return "Click to add an atom" if self.tool is Tool.BUILD else "Scroll to zoom, drag to pan"
        if diagram and target.is_bond:
            row = target.find_row(diagram)
            weight = text.format_exact(float(diagram.weights[row]))
            energy = text.format_number(float(diagram.bond_energies[row]))
            return f"Bond of weight {weight}, adding {energy} to the energy. Drag it, or click and type"
        name = snapshot.layout.get_spin_name(target.element_index)
        return f"{text.capitalize_first(name)}. {_SPIN_HINTS.get(self.tool, '')}"

    def _apply_click(self, drag: _Drag, position: QPointF) -> None:
        target = drag.target
        if target is None:
            if self.tool is Tool.BUILD:
                self._session.apply_edit(AddSpin(self._viewport.to_world(position)))
        elif not target.is_bond:
            if self.tool is Tool.CLAMP:
                spin_indices = np.array([target.element_index])
                self._session.apply_edit(ClampSpins(spin_indices, clamped=not drag.unclamps))
            elif self.tool is Tool.EDIT:
                self._session.apply_edit(FlipSpin(target.element_index))

    def _apply_drag(self, drag: _Drag, position: QPointF) -> None:
        """Change a weight, extend a pending bond, move a spin or pan, depending on the target and tool."""
        viewport = self._viewport
        target = drag.target
        if target is None or drag.button != Qt.MouseButton.LeftButton:
            viewport.pan(position - drag.last_position)
        elif target.is_bond:
            self.selection_requested.emit(target)
            edit = SetWeight(target.element_index, _compute_dragged_weight(drag, position))
            self._session.apply_edit(edit, gesture=drag.gesture)
        elif self.tool is Tool.BUILD:
            viewport.pending_bond = (viewport.get_target_position(target) or drag.start_position, position)
        elif viewport.diagram and not viewport.diagram.is_lattice:
            move = MoveOrRenameSpin(target.element_index, viewport.to_world(position))
            self._session.apply_edit(move, "Move atom", drag.gesture)
        else:
            viewport.pan(position - drag.last_position)

    def _add_bond(self, source: HitTarget, position: QPointF) -> None:
        """Connect the spin `source` to the spin at `position`, if that is a different one."""
        destination = self._viewport.find_target_at(position)
        if destination and not destination.is_bond and destination != source:
            weight = round_significant(self._compute_typical_weight(), 1)
            self._session.apply_edit(AddBond(source.element_index, destination.element_index, weight))

    def _is_painting(self, drag: _Drag) -> bool:
        return self.is_brush_active and drag.button != Qt.MouseButton.MiddleButton

    def _paint_stroke(self, drag: _Drag, position: QPointF) -> None:
        """Paint from the drag's last position to `position`. The right button inverts or erases."""
        start = self._viewport.to_world(drag.last_position)
        end = self._viewport.to_world(position)
        stroke = Stroke(start, end, self._compute_brush_radius())
        brush = self._get_brush_settings()
        is_right_button = drag.button == Qt.MouseButton.RightButton
        edit: Edit
        if self.tool is Tool.WEIGHTS:
            edit = PaintWeights(stroke, 0.0 if is_right_button else brush.weight)
        elif self.tool is Tool.CLAMP:
            edit = ClampSpins(stroke, clamped=not drag.unclamps)
        else:
            is_up = (self.tool is Tool.UP) != is_right_button
            edit = ClampSpins(stroke, is_up, clamped=True) if brush.clamps_spins else SetSpins(stroke, is_up)
        self._session.apply_edit(edit, gesture=drag.gesture)

    def _compute_brush_radius(self) -> float:
        """Return the radius in world units."""
        return max(self._get_brush_settings().diameter / 2 / self._viewport.scale, _MIN_BRUSH_RADIUS)

    def _compute_typical_weight(self) -> float:
        """Return the median magnitude of the diagram's nonzero weights, or 1 if there are none."""
        diagram = self._viewport.diagram
        if diagram is None or not diagram.weights.any():
            return 1.0
        return float(np.median(np.abs(diagram.weights[diagram.weights != 0])))

    def _open_weight_field(self, bond: HitTarget, initial_text: str = "") -> None:
        """Show an input field over the bond's label, with `initial_text` typed over the current weight."""
        diagram = self._viewport.diagram
        position = self._viewport.get_target_position(bond)
        if not (diagram and position):
            return
        self.selection_requested.emit(bond)
        self._edited_bond_index = bond.element_index
        weight_field = self.weight_field
        weight_field.show_value(float(diagram.weights[bond.find_row(diagram)]))
        weight_field.adjustSize()
        weight_field.show()
        weight_field.move(position.toPoint() - weight_field.rect().center())
        weight_field.setFocus()
        weight_field.selectAll()
        if initial_text:
            weight_field.insert(initial_text)

    def _close_weight_field(self) -> None:
        self.weight_field.hide()
        self.hover_text_changed.emit("")
        # Deferred until the field has finished losing the focus.
        QTimer.singleShot(0, self._viewport, self._viewport.setFocus)

    def _on_weight_entered(self, weight: float) -> None:
        self._session.apply_edit(SetWeight(self._edited_bond_index, weight))


def _compute_dragged_weight(drag: _Drag, position: QPointF) -> float:
    """Return the weight after a drag to `position`. Moving up or right increases it."""
    start = drag.start_position
    distance = start.y() - position.y() + position.x() - start.x()
    weight = drag.initial_weight + distance / _PIXELS_PER_WEIGHT_SCALE * drag.weight_scale
    decimal_count = 1 - math.floor(math.log10(drag.weight_scale))
    return round(weight, decimal_count)
