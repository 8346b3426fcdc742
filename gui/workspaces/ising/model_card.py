"""The inspector card for model-wide settings: all weights, the lattice geometry and the sampler."""

import itertools
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from engine.core import limits
from engine.core.vartype import Vartype
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape
from engine.models.ising.model import WeightPattern
from engine.models.ising.samplers import SamplerKind
from engine.runtime.edits import SetValue
from engine.scenes.ising.edits import FillWeights
from engine.scenes.ising.snapshot import IsingSnapshot
from engine.scenes.ising.state import IsingState
from engine.scenes.ising.topology_edits import (
    MAX_EDITABLE_SPINS,
    ConvertToGraph,
    ConvertVartype,
    ResizeLattice,
)
from gui.widgets.layout import (
    CollapsibleSection,
    ComboBox,
    create_button,
    create_check_box,
    create_group,
    create_label,
    create_row,
    setup_card,
)
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.ising.host import IsingHost

_SAMPLER_OPTIONS: dict[str, object] = {
    "Gibbs (heat bath)": SamplerKind.GIBBS,
    "Metropolis": SamplerKind.METROPOLIS,
    "Parallel tempering": SamplerKind.TEMPERING,
    "Wolff clusters": SamplerKind.WOLFF,
    "Swendsen–Wang": SamplerKind.SWENDSEN_WANG,
}
_SHAPE_OPTIONS: dict[str, object] = {shape.value.capitalize(): shape for shape in LatticeShape}
_VARTYPE_OPTIONS: dict[str, object] = {"−1 and +1": Vartype.SPIN, "0 and 1": Vartype.BINARY}
_FILL_BUTTON_TEXTS = {
    WeightPattern.EQUAL: ("Equal", "Give every bond this weight"),
    WeightPattern.GAUSSIAN: ("Random", "Draw every weight from a Gaussian"),
    WeightPattern.PLUS_MINUS: ("Random ±", "Give every bond this size and a random sign"),
}
_MIN_SIDE_LENGTH = 2


class ModelCard(QFrame):
    experiments_toggled = Signal()

    def __init__(self, workspace: IsingHost) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._fill_counter = itertools.count(1)

        self.weight_scale_field = NumberEdit("The weights' size: their value, or their standard deviation")
        self.weight_scale_field.show_value(1)
        self.fill_buttons = {
            pattern: create_button(label, tooltip, partial(self._fill_weights, pattern))
            for pattern, (label, tooltip) in _FILL_BUTTON_TEXTS.items()
        }
        self._lattice_group = self._create_lattice_group()
        self.vartype_combo = ComboBox(
            _VARTYPE_OPTIONS,
            "The atoms' values. The weights and fields are converted, so every state stays as likely",
            lambda vartype: self._session.apply_edit(ConvertVartype(vartype)),
        )
        self._graph_group = create_group(create_row(create_label("Atoms are"), (self.vartype_combo, 1)))
        self.sampler_combo = ComboBox(_SAMPLER_OPTIONS, "How the next state is drawn", self.set_sampler)
        self.experiments_checkbox = create_check_box(
            "Scan and hysteresis tabs",
            "Measure against temperature, and against the field",
            lambda _: self.experiments_toggled.emit(),
        )
        self.advanced_section = CollapsibleSection(
            "Laboratory",
            "The lattice's shape, size and edges, how it is sampled, and the tabs for measuring",
            self._lattice_group,
            self._graph_group,
            create_row(create_label("Sampler"), (self.sampler_combo, 1)),
            self.experiments_checkbox,
        )
        setup_card(
            self,
            create_row(create_label("All weights", "heading"), None, self.weight_scale_field),
            create_row(*self.fill_buttons.values(), spacing=3),
            self.advanced_section,
        )

    def show_snapshot(self, snapshot: IsingSnapshot) -> None:
        layout = snapshot.layout
        self.sampler_combo.show_value(snapshot.sampler_kind)
        self.vartype_combo.show_value(snapshot.vartype)
        self._lattice_group.setVisible(isinstance(layout, LatticeLayout))
        self._graph_group.setVisible(isinstance(layout, GraphLayout))
        if isinstance(layout, LatticeLayout):
            self._show_lattice(layout)

    def set_sampler(self, sampler_kind: SamplerKind) -> None:
        self._session.apply_edit(SetValue(IsingState.sampler_kind, sampler_kind), "Change sampler")

    def _create_lattice_group(self) -> QWidget:
        self.shape_combo = ComboBox(_SHAPE_OPTIONS, "How the atoms are joined", self._set_shape)
        self.size_fields = [
            NumberEdit(
                f"The lattice's {dimension}, in atoms",
                _MIN_SIDE_LENGTH,
                limits.MAX_CHAIN_SPINS,
                is_integer=True,
            )
            for dimension in ("width", "height", "depth")
        ]
        for size_field in self.size_fields:
            size_field.setMinimumWidth(size_field.width() // 2)
            size_field.changed.connect(lambda *_: self._resize_lattice())
        self._size_separators = [create_label("×"), create_label("×")]
        self.periodic_checkbox = create_check_box(
            "Wrap round (periodic)", "Join each edge to the opposite one", lambda _: self._resize_lattice()
        )
        self.convert_to_graph_button = create_button(
            "Turn into a network",
            "So that atoms and bonds can be added, moved and deleted",
            lambda: self._session.apply_edit(ConvertToGraph()),
        )
        width_field, height_field, depth_field = self.size_fields
        size_row = create_row(
            create_label("Size"),
            None,
            width_field,
            self._size_separators[0],
            height_field,
            self._size_separators[1],
            depth_field,
        )
        return create_group(
            create_row(create_label("Shape"), (self.shape_combo, 1)),
            size_row,
            self.periodic_checkbox,
            self.convert_to_graph_button,
        )

    def _show_lattice(self, layout: LatticeLayout) -> None:
        self.shape_combo.show_value(layout.shape)
        for axis, size_field in enumerate(self.size_fields):
            has_axis = axis < len(layout.size)
            size_field.show_value(layout.size[axis] if has_axis else 0)
            if axis > 0:
                size_field.setVisible(has_axis)
                self._size_separators[axis - 1].setVisible(has_axis)
        self.periodic_checkbox.setChecked(layout.periodic)
        self.convert_to_graph_button.setVisible(layout.spin_count <= MAX_EDITABLE_SPINS)

    def _fill_weights(self, pattern: WeightPattern) -> None:
        self.weight_scale_field.clearFocus()  # commits a value that is still being typed
        frame = self._session.frame
        scene_seed = frame.seed if frame else 0
        # Every click draws different weights, reproducibly for a given scene seed.
        seed = (scene_seed << 32) + next(self._fill_counter)
        self._session.apply_edit(FillWeights(pattern, self.weight_scale_field.value or 0.0, seed))

    def _resize_lattice(self) -> None:
        width, height, depth = (int(size_field.value or _MIN_SIDE_LENGTH) for size_field in self.size_fields)
        self._session.apply_edit(ResizeLattice(width, height, self.periodic_checkbox.isChecked(), depth))

    def _set_shape(self, shape: LatticeShape) -> None:
        layout = self._workspace.snapshot.layout
        if isinstance(layout, LatticeLayout):
            self._session.apply_edit(ResizeLattice.from_shape(layout, shape))
