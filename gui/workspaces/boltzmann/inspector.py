"""The sidebar controls of a Boltzmann machine scene."""

from functools import partial
from typing import override

from pydantic.fields import FieldInfo
from PySide6.QtWidgets import QWidget

from engine.models.boltzmann.config import BoltzmannConfig, UpdateRule
from engine.models.boltzmann.machine import MAX_UNIT_COUNT, Connectivity
from engine.scenes.boltzmann.edits import RebuildMachine, ResetWeights, SetHyperparameter
from engine.scenes.boltzmann.snapshot import BoltzmannSnapshot
from engine.scenes.ising.snapshot import IsingSnapshot
from gui import text
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import (
    CollapsibleSection,
    ComboBox,
    create_button,
    create_card,
    create_check_box,
    create_label,
    create_live_label,
    create_row,
)
from gui.widgets.number_fields import NumberEdit
from gui.workspaces.boltzmann.host import BoltzmannHost
from gui.workspaces.ising.inspector import IsingInspector
from gui.workspaces.ising.tools import Tool

_RULE_CHOICES: dict[str, object] = {
    "Sampled gradient": UpdateRule.SAMPLED,
    "Its sign (1985)": UpdateRule.SIGN,
    "Exact gradient": UpdateRule.EXACT,
}
_CONNECTIVITY_CHOICES: dict[str, object] = {
    "Every pair": Connectivity.ALL,
    "Visible to hidden (RBM)": Connectivity.RESTRICTED,
    "As an encoder": Connectivity.ENCODER,
    "Made by hand": None,
}
_PARAMETER_RANGE = (-8, 8)


class BoltzmannInspector(IsingInspector):
    rescales_sliders = False

    def __init__(self, workspace: BoltzmannHost) -> None:
        super().__init__(workspace)
        self.card_layout.insertWidget(0, self._create_training_card(workspace))
        self.config_section = self._create_config_section()
        self.architecture_section = self._create_architecture_section()
        self.card_layout.addWidget(create_card(self.config_section, self.architecture_section))

        self.temperature_slider.slider_range = (0, 3)
        self.selection_card.weight_slider.slider_range = _PARAMETER_RANGE
        self.selection_card.bias_slider.slider_range = _PARAMETER_RANGE
        for widget in (self.parameters_card, self.field_slider, self.observables_card, self.model_card):
            widget.hide()

    @override
    def show_snapshot(self, snapshot: IsingSnapshot, is_synchronized: bool) -> None:
        assert isinstance(snapshot, BoltzmannSnapshot)
        super().show_snapshot(snapshot, is_synchronized)
        # Training controls both the temperature and the clamps.
        self.parameters_card.setVisible(not snapshot.is_training)
        self.selection_card.clamp_checkbox.setEnabled(not snapshot.is_training)
        self._show_evaluation(snapshot)
        if is_synchronized:
            self.rule_combo.show_value(snapshot.config.rule)
            self.centering_checkbox.setChecked(snapshot.config.centered)
            for name, field in self.config_fields.items():
                field.show_value(getattr(snapshot.config, name))
            self.hidden_count_field.show_value(snapshot.layout.spin_count - snapshot.task.visible_count)
            self.connectivity_combo.show_value(snapshot.connectivity)

    def _show_evaluation(self, snapshot: BoltzmannSnapshot) -> None:
        fit = snapshot.evaluation.fit
        if fit:
            percentage = text.format_percent(round(fit.total_probability, 3))
            self.divergence_label.setText(f"Divergence  {fit.kl_divergence:.3f} nats")
            self.probability_label.setText(f"The patterns hold {percentage}")
        else:
            self.divergence_label.setText("Too large to sum exactly")
            self.probability_label.setText("")
        goal_status = _describe_goal_status(snapshot)
        self.outcome_label.setText(goal_status)
        self.outcome_label.setVisible(bool(goal_status))

    def _create_training_card(self, workspace: BoltzmannHost) -> QWidget:
        self.learn_button = create_button(
            "Learn",
            "Go on learning from these weights",
            workspace.start_training,
            "school-outline",
            primary=True,
        )
        self.run_button = create_button(
            "Run", "Stop learning, and let the atoms run free", partial(workspace.start_sampling, None)
        )
        self.reset_weights_button = create_button(
            "Forget all", "Set every weight and bias to 0", lambda: self._submit_edit(ResetWeights())
        )
        self.divergence_label = create_live_label(
            "heading",
            "How far its distribution of the visible atoms is from the data's (Kullback–Leibler), exactly",
        )
        self.probability_label = create_live_label(
            "muted", "The exact probability that the free machine shows one of the patterns"
        )
        self.outcome_label = create_label(wrap=True)
        return create_card(
            self.learn_button,
            create_row(self.run_button, self.reset_weights_button),
            self.divergence_label,
            self.probability_label,
            self.outcome_label,
        )

    def _create_config_section(self) -> CollapsibleSection:
        self.rule_combo = with_control_id(
            "what moves each weight",
            ComboBox(
                _RULE_CHOICES,
                "What moves each weight: the difference of the counted correlations, a fixed step in its direction, "
                "or the difference summed over every state",
                partial(self._set_hyperparameter, "rule"),
            ),
        )
        self.centering_checkbox = create_check_box(
            "Centring",
            "Correlate the atoms' departures from their means",
            partial(self._set_hyperparameter, "centred"),
        )
        self.config_fields: dict[str, NumberEdit] = {}
        rows = []
        for name, info in BoltzmannConfig.model_fields.items():
            if info.title:
                self.config_fields[name] = self._create_config_field(info.alias or name, info)
                label = create_label(info.title, tooltip=info.description or "")
                rows.append(create_row(label, None, self.config_fields[name]))
        return CollapsibleSection(
            "How it learns",
            "The rule and the annealing schedule",
            self.rule_combo,
            *rows,
            self.centering_checkbox,
        )

    def _create_config_field(self, key: str, info: FieldInfo) -> NumberEdit:
        lower_bound, upper_bound = info.metadata  # the constraints `ge` and `le`
        field = NumberEdit(
            info.description or "", lower_bound.ge, upper_bound.le, is_integer=info.annotation is int
        )
        field.changed.connect(lambda value, _: self._set_hyperparameter(key, value))
        return field

    def _create_architecture_section(self) -> CollapsibleSection:
        self.hidden_count_field = NumberEdit(
            "Changing this starts a new machine", 0, MAX_UNIT_COUNT, is_integer=True
        )
        self.hidden_count_field.changed.connect(lambda *_: self._on_hidden_count_changed())
        self.connectivity_combo = with_control_id(
            "changing this starts a new machine",
            ComboBox(
                _CONNECTIVITY_CHOICES,
                "Changing this starts a new machine. The Build tool makes any other wiring",
                self._on_connectivity_selected,
            ),
        )
        return CollapsibleSection(
            "Atoms and connections",
            "How many hidden atoms it has, and which atoms are joined",
            create_row(create_label("Hidden atoms"), None, self.hidden_count_field),
            self.connectivity_combo,
        )

    def _set_hyperparameter(self, key: str, value: object) -> None:
        self._submit_edit(SetHyperparameter(key, value))

    def _on_hidden_count_changed(self) -> None:
        snapshot: BoltzmannSnapshot = self._workspace.snapshot
        self._rebuild_machine(snapshot.connectivity or Connectivity.ALL)

    def _on_connectivity_selected(self, connectivity: Connectivity | None) -> None:
        if connectivity is None:
            self._workspace.select_tool(Tool.BUILD)
        else:
            self._rebuild_machine(connectivity)

    def _rebuild_machine(self, connectivity: Connectivity) -> None:
        self._submit_edit(RebuildMachine(int(self.hidden_count_field.value or 0), connectivity))


def _describe_goal_status(snapshot: BoltzmannSnapshot) -> str:
    """Return the progress towards the task's goal, or "" if there is no goal that can be evaluated."""
    codes = snapshot.evaluation.codes
    goal = snapshot.task.goal
    if codes and codes.is_solved:
        return "Solved: each pattern has a code of its own, and its first half calls up its second."
    if codes:
        return (
            f"Different codes: {codes.distinct_count} of {len(codes.hidden_probabilities)}.\n"
            f"Halves completed: {codes.completion_probabilities.mean():.0%}."
        )
    if isinstance(goal, float) and snapshot.evaluation.fit:
        verb = "reached" if snapshot.goal_reached else "pauses at"
        return f"It {verb} its goal of {text.format_percent(goal)}."
    return ""
