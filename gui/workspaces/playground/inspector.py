"""The playground's sidebar: the scores, the dataset, and the training and regularization settings."""

from PySide6.QtWidgets import QFrame, QWidget

from engine.models.mlp.training import Loss, OptimizerKind
from engine.models.playground.settings import (
    MAX_BATCH_SIZE,
    MAX_EPOCHS,
    MAX_HIDDEN_LAYERS,
    PlaygroundSettings,
)
from engine.scenes.playground.edits import ChangeLayerCount, ChangeSettings, RestartTraining
from engine.scenes.playground.snapshot import PlaygroundSnapshot
from gui.widgets.bound_controls import BoundControls
from gui.widgets.layout import (
    CollapsibleSection,
    create_button,
    create_card,
    create_column,
    create_label,
    create_row,
)
from gui.workspaces.playground.data_card import DataCard
from gui.workspaces.playground.host import PlaygroundHost
from gui.workspaces.playground.layer_controls import ACTIVATION_NAMES, Stepper
from gui.workspaces.playground.score_card import ScoreCard

_ACTIVATION_OPTIONS = {name: activation.value for activation, name in ACTIVATION_NAMES.items()} | {
    "mixed": None
}
_OPTIMIZER_OPTIONS = {
    "Plain descent": OptimizerKind.SGD,
    "Momentum": OptimizerKind.MOMENTUM,
    "Adam": OptimizerKind.ADAM,
}
_LOSS_OPTIONS = {"Cross-entropy": Loss.CROSS_ENTROPY, "Squared error": Loss.SQUARED_ERROR}


class PlaygroundInspector(QWidget):
    """`controls` is keyed by the settings' scene file keys, with two differences from the settings.

    The "activation" control holds None if the layers' functions differ. The "patience" control also stands for
    "early_stopping", and holds 0 or None if that is off.
    """

    def __init__(self, workspace: PlaygroundHost) -> None:
        super().__init__()
        self._workspace = workspace
        self.controls = BoundControls(self._on_controls_changed)
        self.score_card = ScoreCard()
        self.data_card = DataCard(workspace, self.controls)
        self.source_label = self.data_card.source_label
        self.setLayout(
            create_column(
                self.score_card,
                self.data_card,
                self._create_training_card(),
                self._create_regularization_card(),
            )
        )

    def show_settings(self, snapshot: PlaygroundSnapshot) -> None:
        settings = snapshot.settings
        values_by_key = settings.model_dump()
        values_by_key["activation"] = _get_common_activation(settings)
        values_by_key["patience"] = settings.early_stopping_epochs if settings.early_stopping else 0
        self.controls.show_values(values_by_key)
        self.controls["patience"].setEnabled(snapshot.problem.has_test_examples)
        self.controls["loss"].setEnabled(len(snapshot.problem.dataset.class_names) == 2)
        self.layer_stepper.show_value(len(settings.hidden_sizes))
        self.data_card.show_snapshot(snapshot)

    def _create_training_card(self) -> QFrame:
        self.layer_stepper = Stepper("hidden layer", 0, MAX_HIDDEN_LAYERS, self._on_layer_count_stepped)
        activation_row = self.controls.add_combo_box(
            "activation", "Activation", "What every hidden neuron does to its sum", _ACTIVATION_OPTIONS
        )
        rate_slider = self.controls.add_slider(
            "rate", "Learning rate", "The size of each step downhill", (1e-4, 10), log_scale=True
        )
        self.optimizer_section = self._create_optimizer_section()
        self.stopping_section = self._create_stopping_section()
        return create_card(
            create_row(create_label("Hidden layers"), None, self.layer_stepper),
            activation_row,
            rate_slider,
            self.optimizer_section,
            self.stopping_section,
        )

    def _create_optimizer_section(self) -> CollapsibleSection:
        optimizer_row = self.controls.add_combo_box(
            "method", "Optimiser", "How a gradient becomes a step", _OPTIMIZER_OPTIONS
        )
        loss_row = self.controls.add_combo_box(
            "loss",
            "Loss",
            "How a wrong answer is scored. Three or more classes use cross-entropy",
            _LOSS_OPTIONS,
        )
        batch_size_row = self.controls.add_number_edit(
            "batch",
            "Batch",
            "Examples in each update; fewer make it more stochastic",
            minimum=1,
            maximum=MAX_BATCH_SIZE,
            is_integer=True,
        )
        reseed_button = create_button(
            "Other starting weights",
            "Start again from the next seed. Reset keeps the same ones",
            lambda: self._workspace.apply_edit(RestartTraining(use_next_seed=True)),
        )
        return CollapsibleSection(
            "Optimiser and loss",
            "The rule that goes downhill, and what it goes down",
            optimizer_row,
            loss_row,
            batch_size_row,
            reseed_button,
        )

    def _create_stopping_section(self) -> CollapsibleSection:
        epochs_field = self.controls.add_optional_number(
            "epochs",
            "After epochs",
            "Pause after exactly so many passes through the examples",
            default=100,
            maximum=MAX_EPOCHS,
        )
        accuracy_field = self.controls.add_optional_number(
            "target_accuracy",
            "At accuracy",
            "Pause when training and test accuracy both reach this share",
            default=0.98,
            maximum=1,
        )
        loss_field = self.controls.add_optional_number(
            "target_loss", "At loss", "Pause when the training loss falls to this", default=0.01, maximum=1e6
        )
        return CollapsibleSection(
            "When to stop",
            "Pause at a count of epochs, or at a target",
            epochs_field,
            accuracy_field,
            loss_field,
        )

    def _create_regularization_card(self) -> QFrame:
        l1_field = self.controls.add_optional_number(
            "l1",
            "L1 penalty",
            "Adds this × Σ|w| to the loss, which prunes weights",
            default=0.005,
            maximum=10,
            off_value=0.0,
        )
        l2_field = self.controls.add_optional_number(
            "l2",
            "L2 penalty",
            "Adds this × Σw²/2 to the loss, which shrinks weights",
            default=0.02,
            maximum=10,
            off_value=0.0,
        )
        dropout_field = self.controls.add_optional_number(
            "dropout",
            "Dropout",
            "The share of hidden neurons left out for each example",
            default=0.6,
            maximum=0.9,
            off_value=0.0,
        )
        early_stopping_field = self.controls.add_optional_number(
            "patience",
            "Early stopping",
            "Go back to the best weights once the test loss has not fallen for so many epochs",
            default=50,
            maximum=MAX_EPOCHS,
        )
        heading = create_label("Against overfitting", "heading")
        return create_card(
            create_column(heading, l1_field, l2_field, dropout_field, early_stopping_field, spacing=3)
        )

    def _on_layer_count_stepped(self, delta: int) -> None:
        self._workspace.apply_edit(ChangeLayerCount(delta))

    def _on_controls_changed(self, control_values: dict[str, object], gesture: object) -> None:
        # The edit is posted even if it is empty, because its frame resets the controls to the current settings.
        self._workspace.apply_edit(ChangeSettings(_to_setting_values(control_values)), gesture)


def _get_common_activation(settings: PlaygroundSettings) -> str | None:
    """Return the activation function of all hidden layers, or None if they differ."""
    if isinstance(settings.activation, str):
        return settings.activation
    names = set(settings.activation) or {"tanh"}
    return names.pop() if len(names) == 1 else None


def _to_setting_values(control_values: dict[str, object]) -> dict[str, object]:
    values_by_key = dict(control_values)
    if "activation" in values_by_key and values_by_key["activation"] is None:
        del values_by_key["activation"]
    if "patience" in values_by_key:
        values_by_key["early_stopping"] = bool(values_by_key["patience"])
        if not values_by_key["patience"]:
            del values_by_key["patience"]
    return values_by_key
