"""Rebuilds a deep network from the arrays that `export` writes."""

from engine.core.schema import validate_model
from engine.io.archive import Archive
from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.model_set import ModelVariant
from engine.scenes.dbn.model_serialization import ModelSetMetadata, read_model_set
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.rbm.array_import import read_image_shape, read_visible_std

# One member that each fine-tuned variant is certain to have.
_MARKER_NAMES = {
    ModelVariant.BELIEF_NET: "belief_top_weights",
    ModelVariant.CLASSIFIER: "recogniser_up_1_weights",
    ModelVariant.AUTOENCODER: "autoencoder_up_1_weights",
}


def build_from_arrays(archive: Archive, seed: int) -> DBNSimulation:
    """Infer the metadata that a `.spindream` file would hold from the members' names, and load as from one."""
    arrays = archive.arrays
    class_member_names = {variant: f"{variant}_classes".replace("-", "_") for variant in ModelVariant}
    table = {
        "layers": sum(name.startswith("stack_") and name.endswith("_weights") for name in arrays),
        "noise": read_visible_std(archive),
        "habit_images": {},
        "tuned": [variant for variant, name in _MARKER_NAMES.items() if name in arrays],
        "classes": {
            variant: arrays[name].astype(str).tolist()
            for variant, name in class_member_names.items()
            if name in arrays
        },
        "framing": None,
    }
    shape = read_image_shape(archive)
    models = read_model_set(archive, validate_model(ModelSetMetadata, table), shape)
    return DBNSimulation(models, ImageDataset.create_empty(shape), seed)
