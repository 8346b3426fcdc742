"""The training settings of an RBM. The window's controls and the command line's flags are built from them."""

from typing import Any, Literal

from pydantic import Field

from engine.core import limits
from engine.core.schema import StrictModel

MAX_EPOCHS = 10**7
MAX_LEARNING_RATE = 1000


def define_setting(key: str, title: str, description: str, **bounds: Any) -> Any:
    """Return a pydantic field that defaults to None.

    Args:
        key: Its name in files and, with hyphens for underscores, its flag.
        title: The label of its control.
        description: The control's tooltip and the flag's help text.
        bounds: `ge`, `gt` and `le`, as for `pydantic.Field`.
    """
    return Field(None, alias=key, title=title, description=description, **bounds)


class TrainingSettings(StrictModel):
    """The hyperparameters that the user has chosen. `resolve_hyperparameters` fills in those that are None."""

    hidden_count: int | None = define_setting(
        "hidden",
        "Hidden atoms",
        "The size of the hidden plane, when training afresh",
        ge=1,
        le=limits.MAX_HIDDEN_UNITS,
    )
    visible_type: Literal["binary", "gaussian"] | None = define_setting(
        "visible",
        "Visible atoms",
        "Binary for two-tone pictures, Gaussian for photographs, when training afresh",
    )
    epoch_count: int | None = define_setting(
        "epochs",
        "Epochs",
        "Passes through the pictures; the learning rate falls to zero over them",
        ge=1,
        le=MAX_EPOCHS,
    )
    method: Literal["cd", "pcd"] | None = define_setting(
        "method",
        "Method",
        "Contrastive divergence, with chains that restart from the data (cd) or persist (pcd)",
    )
    gibbs_steps: int | None = define_setting(
        "steps", "Gibbs steps", "How far the chains run for each update: the k of CD-k", ge=1, le=1000
    )
    batch_size: int | None = define_setting(
        "batch", "Batch", "Pictures in each update", ge=1, le=limits.MAX_BATCH_SIZE
    )
    learning_rate: float | None = define_setting(
        "rate", "Learning rate", "The size of the first updates", gt=0, le=MAX_LEARNING_RATE
    )
    momentum: float | None = define_setting(
        "momentum", "Momentum", "The share of each update that repeats the last", ge=0, le=0.999
    )
    weight_decay: float | None = define_setting(
        "decay", "Weight decay", "How hard the weights are pulled towards zero", ge=0, le=1
    )
    sparsity_target: float | None = define_setting(
        "sparsity",
        "Sparsity target",
        "Pulls each hidden atom towards being on this share of the time; 0 for none",
        ge=0,
        le=1,
    )
    centering: bool | None = define_setting(
        "centring", "Centring", "Learn how pictures differ from their mean, which the biases hold"
    )
    learn_biases: bool | None = define_setting(
        "biases", "Biases", "Learn biases too; without them, and so uncentred, weights tell all"
    )
    mirror: bool | None = define_setting(
        "mirror", "Mirror", "Also train on each picture flipped from left to right"
    )
    validation_count: int | None = define_setting(
        "held_out", "Held out", "Pictures kept out of training, to show how it generalises", ge=0
    )
