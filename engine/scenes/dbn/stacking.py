"""Turns an RBM into the first layer of a deep network scene."""

from engine.io.datasets.dataset import ImageDataset
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.normalization import StrokeNormalizer
from engine.models.rbm.model import RBMModel
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.dbn.edits.inputs import ShowImage
from engine.scenes.dbn.simulation import DBNSimulation
from engine.scenes.rbm.state import RBMState

_HINT = (
    "Your RBM is the first layer. "
    "Press Add a layer: the codes beside the pictures become the next RBM's pictures."
)


def create_stack_simulation(rbm: RBMModel, training_set: ImageDataset, seed: int) -> DBNSimulation:
    """Return a scene whose stack is a copy of `rbm`, or is empty if `rbm` has no weights."""
    models = DeepModelSet(
        rbm.shape,
        stack=(rbm.copy(),) if rbm.has_nonzero_weights else (),
        normalizer=StrokeNormalizer.fit(training_set.subsample) if len(training_set) else None,
        column_names=rbm.column_names,
    )
    simulation = DBNSimulation(models.with_calibration(training_set, ModelVariant.STACK), training_set, seed)
    if len(training_set):
        ShowImage(training_set.images[0]).apply(simulation)
    simulation.mark_initial_state()
    return simulation


def create_stack_scene(source: RBMState) -> Scene:
    simulation = create_stack_simulation(source.rbm, source.training_set, source.seed)
    return Scene(PresentationSettings(title="Stack", hint=_HINT, speed=12), simulation)
