"""The inspector card that pretrains layers and fine-tunes the stack."""

import time
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from engine.core import limits
from engine.models.dbn.settings import (
    FineTuningSettings,
    PhaseKind,
    PhaseSpec,
    create_unrolling_schedule,
    suggest_next_layer_size,
)
from engine.models.rbm.settings import TrainingSettings
from engine.runtime.runner import SceneRunner
from engine.scenes.dbn.edits.models import RemoveLayer, Train
from engine.scenes.dbn.snapshot import DBNSnapshot, TrainingStatus
from engine.scenes.dbn.state import DBNState
from gui import text
from gui.widgets.control_id import with_control_id
from gui.widgets.layout import (
    CollapsibleSection,
    create_button,
    create_group,
    create_label,
    create_live_label,
    create_row,
    setup_card,
)
from gui.widgets.number_fields import NumberEdit
from gui.widgets.settings_form import SettingsForm
from gui.workspaces.image_model import ImageModelWorkspace
from gui.workspaces.rbm.training_progress import PROGRESS_REFRESH_SECONDS, FractionBar, RemainingTimeEstimator

_DEFAULT_CODE_SIZE = 2


class TrainingCard(QFrame):
    """The training controls while idle, and the progress of a run otherwise."""

    training_started = Signal(object)  # the PhaseKind, or None for a resumed run

    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = workspace.session
        self._time_estimator = RemainingTimeEstimator()
        self._last_progress_time = 0.0
        self._idle_group = self._create_idle_group()
        self._running_group = self._create_running_group()
        for size_field in (self.layer_size_field, self.code_size_field):
            size_field.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 6))
        self._running_group.hide()
        self.resume_button.hide()
        setup_card(self, self._idle_group, self._running_group)

    def show_snapshot(self, snapshot: DBNSnapshot, is_synchronized: bool) -> None:
        training = snapshot.training
        self._idle_group.setVisible(not training.is_running)
        self._running_group.setVisible(training.is_running)
        if training.is_running:
            self._show_progress(training)
            return
        self._time_estimator.reset()
        has_images = len(snapshot.training_set) > 0
        has_layers = bool(snapshot.models.stack)
        self.add_layer_button.setEnabled(has_images)
        self.resume_button.setVisible(bool(training.schedule))
        for button in (self.backpropagation_button, self.up_down_button, self.unroll_button):
            button.setEnabled(has_images and has_layers)
        self.remove_layer_button.setEnabled(has_layers)
        self.layer_size_field.setPlaceholderText(str(_suggest_layer_size(snapshot)))
        if is_synchronized:
            self.pretraining_form.show_settings(training.settings, None)
            self.fine_tuning_form.show_settings(training.fine_tuning, None)

    def _create_idle_group(self) -> QWidget:
        self.add_layer_button = create_button(
            "Add a layer",
            "Train one more RBM, on the top layer's codes (T)",
            self._add_layer,
            "layers-plus",
            primary=True,
        )
        self.add_layer_button.setShortcut("T")
        self.layer_size_field = with_control_id(
            "the new layer's atoms",
            NumberEdit("The new layer's atoms", 1, limits.MAX_HIDDEN_UNITS, is_integer=True, optional=True),
        )
        self.resume_button = create_button(
            "Go on", "Finish the training that was stopped", partial(self._start_training, None), "play"
        )
        self.fine_tuning_section = self._create_fine_tuning_section()
        self.settings_section = self._create_settings_section()
        return create_group(
            create_row((self.add_layer_button, 1), self.layer_size_field, create_label("atoms", "muted")),
            self.resume_button,
            self.fine_tuning_section,
            self.settings_section,
        )

    def _create_fine_tuning_section(self) -> CollapsibleSection:
        self.backpropagation_button = create_button(
            "To recognise (backpropagation)",
            "Put label atoms on top of a copy of the stack, and tune every weight to get the labels right",
            partial(self._start_training, PhaseKind.BACKPROPAGATION),
        )
        self.up_down_button = create_button(
            "To imagine (up-down)",
            "Join label atoms to the top RBM of a copy of the stack, and tune it by waking and sleeping",
            partial(self._start_training, PhaseKind.UP_DOWN),
        )
        self.unroll_button = create_button(
            "To an autoencoder",
            "Unroll a copy of the stack round a code of so many numbers, and tune it to redraw the pictures",
            lambda: self._start_training(PhaseKind.UNROLL, int(self.code_size_field.value or 1)),
        )
        self.code_size_field = with_control_id(
            "the numbers in the autoencoder's code",
            NumberEdit(
                "The numbers in the autoencoder's code; 2 makes a map",
                1,
                limits.MAX_HIDDEN_UNITS,
                is_integer=True,
            ),
        )
        self.code_size_field.show_value(_DEFAULT_CODE_SIZE)
        return CollapsibleSection(
            "Fine-tune",
            "Three ways to tune a copy of the stack, which itself stays as it is",
            self.backpropagation_button,
            self.up_down_button,
            create_row((self.unroll_button, 1), self.code_size_field),
        )

    def _create_settings_section(self) -> CollapsibleSection:
        self.remove_layer_button = create_button(
            "Remove the top layer",
            "The fine-tuned nets go with it",
            lambda: self._session.apply_edit(RemoveLayer()),
            "layers-minus",
        )
        self.pretraining_form = SettingsForm(TrainingSettings, excluded_fields=("hidden_count",))
        self.pretraining_form.changed.connect(partial(self._workspace.change_setting, DBNState.settings))
        self.fine_tuning_form = SettingsForm(FineTuningSettings)
        self.fine_tuning_form.changed.connect(partial(self._workspace.change_setting, DBNState.fine_tuning))
        return CollapsibleSection(
            "Training settings",
            "For the next layer or fine-tuning",
            self.remove_layer_button,
            self.pretraining_form,
            self.fine_tuning_form,
        )

    def _create_running_group(self) -> QWidget:
        self.stop_button = create_button(
            "Stop", "Keep what has been learned so far", self._stop_training, "stop", primary=True
        )
        self._progress_bar = FractionBar()
        self.progress_label = create_live_label("muted")
        return create_group(self.stop_button, self._progress_bar, self.progress_label)

    def _show_progress(self, training: TrainingStatus) -> None:
        now = time.perf_counter()
        if now - self._last_progress_time <= PROGRESS_REFRESH_SECONDS:
            return
        self._last_progress_time = now
        self._progress_bar.show_fraction(training.progress)
        remaining_seconds = None
        if training.phase_title:
            remaining_seconds = self._time_estimator.estimate(training.progress, total=1)
        else:  # the next phase's inputs are being encoded
            self._time_estimator.reset()
        if remaining_seconds is None:
            self.progress_label.setText("Working out the codes…")
        else:
            self.progress_label.setText(
                f"{training.phase_title}: {text.format_duration(remaining_seconds)} left"
            )

    def _add_layer(self) -> None:
        unit_count = self.layer_size_field.value or _suggest_layer_size(self._workspace.snapshot)
        self._start_training(PhaseKind.LAYER, int(unit_count))

    def _start_training(self, kind: PhaseKind | None, unit_count: int = 0) -> None:
        command = partial(_run_training, kind=kind, unit_count=unit_count)
        self._session.post(command, lambda _: self.training_started.emit(kind))

    def _stop_training(self) -> None:
        self._session.post(lambda runner: runner.simulation.stop_training())


def _suggest_layer_size(snapshot: DBNSnapshot) -> int:
    return suggest_next_layer_size(snapshot.training_set, snapshot.models.stack)


def _run_training(runner: SceneRunner, kind: PhaseKind | None, unit_count: int) -> None:
    """Start a training schedule on the worker thread.

    Args:
        kind: The phase to run, or None to resume the stopped schedule.
        unit_count: The size of a new layer or of an autoencoder's code.
    """
    if kind is None:
        edit = Train()
    elif kind is PhaseKind.UNROLL:
        edit = Train(create_unrolling_schedule(runner.simulation.training_set, unit_count))
    else:
        edit = Train([PhaseSpec(kind=kind, unit_count=unit_count)])
    runner.history.apply(edit)
    runner.set_playing(True)
