"""The playground's hyperparameters and their limits."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from engine.core.schema import Seed, StrictModel
from engine.models.mlp.model import Activation
from engine.models.mlp.training import Loss, OptimizerKind, TrainingConfig

MAX_HIDDEN_LAYERS = 6
MAX_LAYER_SIZE = 128
MAX_EXAMPLES = 100_000
MAX_SYNTHETIC_EXAMPLES = 5000
MAX_INPUTS = 1000
MAX_CLASSES = 50
MAX_EPOCHS = 10**9
MAX_BATCH_SIZE = 4096
MAX_LEARNING_RATE = 1000.0
MAX_WEIGHT = 1e5  # training that exceeds it counts as diverged

HiddenActivation = Literal["tanh", "relu", "sigmoid", "linear"]
Feature = Literal["x1", "x2", "x1^2", "x2^2", "x1*x2", "sin x1", "sin x2"]
_LayerSize = Annotated[int, Field(ge=1, le=MAX_LAYER_SIZE)]


class DataSource(StrEnum):
    XOR = "xor"
    QUADRANTS = "quadrants"
    CIRCLES = "circles"
    MOONS = "moons"
    SPIRALS = "spirals"
    BLOBS = "blobs"
    POINTS = "points"  # added by the user
    TABLE = "table"  # read from a file

    @property
    def is_random(self) -> bool:
        """Whether the examples depend on `example_count`, `noise` and `data_seed`."""
        return self not in (DataSource.XOR, DataSource.POINTS, DataSource.TABLE)


class PlaygroundSettings(StrictModel):
    """The data, architecture, optimizer and stopping criteria. The keys are those of a scene's `[model]` table.

    Attributes:
        noise: The scale of the Gaussian noise that is added to synthetic points.
        features: The functions of (x1, x2) that the network receives, if the dataset has two columns.
        activation: One activation function for all hidden layers, or one for each.
        early_stopping_epochs: With `early_stopping`, the number of epochs without a lower test loss after which
            training stops.
        target_accuracy: Training stops when both the training and the test accuracy reach it.
        target_loss: Training stops when the training loss falls to it.
    """

    data: DataSource = DataSource.CIRCLES
    example_count: Annotated[int, Field(alias="count", ge=4, le=MAX_SYNTHETIC_EXAMPLES)] = 400
    noise: Annotated[float, Field(ge=0, le=1)] = 0.0
    data_seed: Seed = 0
    test_fraction: Annotated[float, Field(alias="test_share", ge=0, le=0.9)] = 0.3

    features: Annotated[tuple[Feature, ...], Field(min_length=1, max_length=7)] = ("x1", "x2")
    hidden_sizes: Annotated[tuple[_LayerSize, ...], Field(alias="hidden", max_length=MAX_HIDDEN_LAYERS)] = (
        6,
        4,
    )
    activation: HiddenActivation | tuple[HiddenActivation, ...] = "tanh"

    optimizer: Annotated[OptimizerKind, Field(alias="method")] = OptimizerKind.ADAM
    loss: Loss = Loss.CROSS_ENTROPY
    learning_rate: Annotated[float, Field(alias="rate", ge=0, le=MAX_LEARNING_RATE)] = 0.01
    batch_size: Annotated[int, Field(alias="batch", ge=1, le=MAX_BATCH_SIZE)] = 20
    l1: Annotated[float, Field(ge=0, le=10)] = 0.0
    l2: Annotated[float, Field(ge=0, le=10)] = 0.0
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.0

    early_stopping: bool = False
    early_stopping_epochs: Annotated[int, Field(alias="patience", ge=1, le=MAX_EPOCHS)] = 50
    max_epochs: Annotated[int | None, Field(alias="epochs", ge=1, le=MAX_EPOCHS)] = None
    target_accuracy: Annotated[float | None, Field(gt=0, le=1)] = None
    target_loss: Annotated[float | None, Field(gt=0)] = None

    @model_validator(mode="after")
    def _check_activation_count(self) -> Self:
        if len(self.hidden_activations) != len(self.hidden_sizes):
            raise ValueError(
                f"activation should be one name, or a list of {len(self.hidden_sizes)} (one for each hidden layer), "
                f"not a list of {len(self.activation)}"
            )
        return self

    @property
    def hidden_activations(self) -> tuple[Activation, ...]:
        if isinstance(self.activation, str):
            return (Activation(self.activation),) * len(self.hidden_sizes)
        return tuple(Activation(name) for name in self.activation)

    @property
    def training_config(self) -> TrainingConfig:
        return TrainingConfig(self.optimizer, self.loss, self.l1, self.l2, self.dropout)

    def find_changed_keys(self, other: PlaygroundSettings) -> set[str]:
        """Return the scene file keys whose values differ in `other`."""
        return {key for key, name in self.get_keys().items() if getattr(self, name) != getattr(other, name)}
