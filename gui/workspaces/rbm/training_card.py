"""The inspector card that starts, stops and configures the training of an RBM."""

import time
from functools import partial

from PySide6.QtWidgets import QFrame

from engine.models.rbm.settings import TrainingSettings
from engine.runtime.runner import SceneRunner
from engine.runtime.scene import Scene
from engine.scenes.rbm.edits.model import Train
from engine.scenes.rbm.snapshot import RBMSnapshot, TrainingStatus
from engine.scenes.rbm.state import RBMState
from gui import text, theme
from gui.widgets.layout import (
    CollapsibleSection,
    create_button,
    create_label,
    create_live_label,
    create_row,
    setup_card,
)
from gui.widgets.settings_form import SettingsForm
from gui.workspaces.image_model import ImageModelWorkspace
from gui.workspaces.rbm.training_progress import PROGRESS_REFRESH_SECONDS, FractionBar, RemainingTimeEstimator

_TRAIN_SHORTCUT = "T"
_TRAIN_ICON = "school-outline"


class TrainingCard(QFrame):
    """The training buttons, progress and hyperparameters.

    Attributes:
        train_button: Stops a run, or starts one. The engine decides whether that resets the weights.
        alternate_train_button: Starts a run with the opposite decision.
    """

    def __init__(self, workspace: ImageModelWorkspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._time_estimator = RemainingTimeEstimator()
        self._last_progress_time = 0.0

        self.train_button = create_button(
            "Train",
            "Learn the training pictures by contrastive divergence; Stop keeps what is learned (T)",
            self._on_train_clicked,
            _TRAIN_ICON,
            primary=True,
        )
        self.train_button.setShortcut(_TRAIN_SHORTCUT)
        self.alternate_train_button = create_button(
            "Start afresh",
            "Begin again from random weights, or go on from these",
            self._on_alternate_train_clicked,
        )
        self._progress_bar = FractionBar()
        self.progress_label = create_live_label("muted")
        self.warnings_label = create_label(style="warning", wrap=True)
        self.warnings_label.setMargin(6)
        self.warnings_label.hide()
        self.stack_button = create_button(
            "Stack more layers…",
            "Make this machine the first layer of a deep belief net",
            self._on_stack_clicked,
            "layers-plus",
        )
        self.stack_button.hide()
        self.settings_form = SettingsForm(TrainingSettings)
        self.settings_form.changed.connect(partial(workspace.change_setting, RBMState.settings))
        self.settings_section = CollapsibleSection(
            "Training settings",
            "They can be changed while it trains",
            create_label("Grey numbers are chosen from the pictures.", "muted", wrap=True),
            self.settings_form,
        )
        setup_card(
            self,
            create_row((self.train_button, 1), self.alternate_train_button),
            self._progress_bar,
            self.progress_label,
            self.warnings_label,
            self.stack_button,
            self.settings_section,
        )

    def show_snapshot(self, snapshot: RBMSnapshot, is_synchronized: bool) -> None:
        training = snapshot.training
        has_images = len(snapshot.training_set) > 0
        self._show_buttons(training, has_images)
        warnings = training.diagnostics.warnings if training.diagnostics else ()
        self.warnings_label.setText("\n\n".join(warnings))
        self.warnings_label.setVisible(bool(warnings))

        now = time.perf_counter()
        if not training.is_running or now - self._last_progress_time >= PROGRESS_REFRESH_SECONDS:
            self._last_progress_time = now
            self._progress_bar.show_fraction(_compute_completed_fraction(training))
            self._show_progress_text(training, has_images)
        if is_synchronized:
            self.settings_form.show_settings(snapshot.settings, training.hyperparameters)

    def _show_buttons(self, training: TrainingStatus, has_images: bool) -> None:
        label = _choose_train_label(training)
        if label != self.train_button.text():
            icon_name = "stop" if training.is_running else _TRAIN_ICON
            self.train_button.setText(label)
            self.train_button.setShortcut(_TRAIN_SHORTCUT)  # setText clears it
            self.train_button.setIcon(theme.get_icon(icon_name, theme.current.card))
        self.train_button.setEnabled(has_images)
        is_idle_and_trained = is_trained(training) and not training.is_running
        self.alternate_train_button.setVisible(is_idle_and_trained and has_images)
        self.alternate_train_button.setText("Train more" if training.trains_from_scratch else "Start afresh")
        self.stack_button.setVisible(is_idle_and_trained)

    def _show_progress_text(self, training: TrainingStatus, has_images: bool) -> None:
        if training.is_running and training.hyperparameters:
            epoch = training.progress.run_epochs
            epoch_count = training.hyperparameters.epoch_count
            message = f"Epoch {int(epoch):,} of {epoch_count:,}"
            remaining_seconds = self._time_estimator.estimate(epoch, epoch_count)
            if remaining_seconds is not None:
                message += f", {text.format_duration(remaining_seconds)} left"
        else:
            self._time_estimator.reset()
            message = _format_idle_status(training, has_images)
        self.progress_label.setText(message)

    def _on_train_clicked(self) -> None:
        self._workspace.session.post(partial(_toggle_training, from_scratch=None))

    def _on_alternate_train_clicked(self) -> None:
        from_scratch = not self._workspace.snapshot.training.trains_from_scratch
        self._workspace.session.post(partial(_toggle_training, from_scratch=from_scratch))

    def _on_stack_clicked(self) -> None:
        self._workspace.session.post(_create_dbn_scene, self._workspace.scene_created.emit)


def is_trained(training: TrainingStatus) -> bool:
    return training.progress.update_count > 0


def _choose_train_label(training: TrainingStatus) -> str:
    if training.is_running:
        return "Stop"
    if training.trains_from_scratch and is_trained(training):
        return "Train afresh"
    if training.is_unfinished:
        return "Go on"
    return "Train more" if is_trained(training) else "Train"


def _compute_completed_fraction(training: TrainingStatus) -> float:
    if training.hyperparameters and training.is_unfinished:
        return training.progress.run_epochs / training.hyperparameters.epoch_count
    return 1.0 if is_trained(training) else 0.0


def _format_idle_status(training: TrainingStatus, has_images: bool) -> str:
    if is_trained(training):
        return f"Trained for {text.format_number(round(training.progress.epochs, 2))} epochs"
    return "Not trained yet" if has_images else "Add a picture to train on"


def _toggle_training(runner: SceneRunner, from_scratch: bool | None) -> None:
    """Stop the current run, or else start one. Runs on the worker thread.

    Args:
        from_scratch: Whether a new run resets the weights. None leaves the decision to the engine.
    """
    if runner.simulation.is_learning:
        runner.simulation.stop_training()
    else:
        runner.history.apply(Train(from_scratch))
        runner.set_playing(True)


def _create_dbn_scene(runner: SceneRunner) -> Scene:
    from engine.scenes.dbn.stacking import create_stack_scene  # imported late to keep start-up fast

    return create_stack_scene(runner.simulation)
