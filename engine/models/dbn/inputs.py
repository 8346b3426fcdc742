"""The input to a deep network: an image, its corruption, the clamped units and the mode of inference."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.io.datasets.pixels import resize_images
from engine.models.dbn.augmentation import corrupt_images, create_occlusion_masks
from engine.models.dbn.model_set import DeepModelSet, ModelVariant
from engine.models.dbn.propagation import Clamps
from engine.models.dbn.sampling import NO_LABEL

_TARGET_CANVAS_SIDE = 128
_MAX_CANVAS_SCALE = 4


class DBNMode(StrEnum):
    LAYERS = "layers"
    CLASSIFY = "recognise"
    GENERATE = "imagine"
    RECONSTRUCT = "repair"
    DETECT_ANOMALIES = "notice"

    @property
    def supported_variants(self) -> tuple[ModelVariant, ...]:
        """In order of preference."""
        match self:
            case DBNMode.CLASSIFY:
                return (
                    ModelVariant.CLASSIFIER,
                    ModelVariant.BELIEF_NET,
                    ModelVariant.STACK,
                    ModelVariant.AUTOENCODER,
                )
            case DBNMode.GENERATE:
                return ModelVariant.BELIEF_NET, ModelVariant.STACK
            case DBNMode.DETECT_ANOMALIES:
                # An autoencoder reconstructs anomalies too well to separate them clearly.
                return ModelVariant.STACK, ModelVariant.AUTOENCODER
            case DBNMode.LAYERS | DBNMode.RECONSTRUCT:
                return ModelVariant.AUTOENCODER, ModelVariant.STACK


class LayerTraversal(NamedTuple):
    """The input has been encoded up to `top_layer`, and decoded from there down to `current_layer`."""

    top_layer: int
    current_layer: int

    @property
    def is_complete(self) -> bool:
        """Whether it has returned to the image layer."""
        return self.top_layer > 0 and self.current_layer == 0

    def step_up(self, depth: int) -> LayerTraversal:
        """Encode one more layer of `depth`. A complete traversal restarts at the input."""
        layer = 0 if self.is_complete else min(self.current_layer + 1, depth)
        return LayerTraversal(layer, layer)

    def step_down(self) -> LayerTraversal:
        return LayerTraversal(self.top_layer, max(self.current_layer - 1, 0))


@dataclass(frozen=True, eq=False)
class InputState:
    """Everything that the user sets for inference.

    Attributes:
        canvas: The drawing, at `get_canvas_scale` times the model's resolution so that a small one can be enlarged.
        known_mask: The observed pixels, at the model's resolution. Only RECONSTRUCT uses it.
        selected_variants: For the modes in which the user has overridden the default.
        normalize_input: Whether to apply the models' `StrokeNormalizer`.
        noise: The probability of flipping a pixel.
        occlusion: The fraction of the image that is occluded.
        traversal: In LAYERS mode; None for a full pass to the top and back.
        fixed_code: A layer, and the activations that it keeps whatever the input is.
        clamped_label: The class index to generate, or NO_LABEL.
        sample_independently: See `BeliefNetSampler.advance`.
    """

    canvas: NDArray[np.float32]
    known_mask: NDArray[np.bool_]
    mode: DBNMode = DBNMode.LAYERS
    selected_variants: dict[DBNMode, ModelVariant] = field(default_factory=dict)
    normalize_input: bool = True
    noise: float = 0.0
    occlusion: float = 0.0
    traversal: LayerTraversal | None = None
    fixed_code: tuple[int, NDArray[np.float32]] | None = None
    clamps: Clamps = field(default_factory=dict)
    clamped_label: int = NO_LABEL
    sample_independently: bool = False

    @classmethod
    def create_blank(cls, shape: tuple[int, int]) -> Self:
        scale = get_canvas_scale(shape)
        return cls(np.zeros((scale * shape[0], scale * shape[1]), np.float32), np.ones(shape, np.bool_))

    @property
    def uses_normalizer(self) -> bool:
        """False when reconstructing, because the size and center of a partly occluded image are unknown."""
        return self.normalize_input and self.mode is not DBNMode.RECONSTRUCT

    def get_variant(self, models: DeepModelSet, mode: DBNMode | None = None) -> ModelVariant:
        """Return the variant for `mode`, by default the current one: the selected one if available, else the best."""
        mode = mode or self.mode
        available_variants = list_available_variants(models, mode)
        selected_variant = self.selected_variants.get(mode)
        if selected_variant and selected_variant in available_variants:
            return selected_variant
        return available_variants[0]

    def adapt_to(self, models: DeepModelSet, previous_models: DeepModelSet | None = None) -> InputState:
        """Drop the references to layers, units and labels that `models` does not have.

        If `previous_models` selected a different variant, all references to layers and units are dropped.
        """
        if self.known_mask.shape != models.shape:
            return InputState.create_blank(models.shape)
        variant = self.get_variant(models)
        layer_sizes = dict(enumerate(models.networks[variant].layer_sizes, 1))
        if previous_models and self.get_variant(previous_models) is not variant:
            layer_sizes = {}

        traversal = self.traversal
        if traversal and not traversal.current_layer <= traversal.top_layer <= len(layer_sizes):
            traversal = None
        fixed_code = self.fixed_code
        if fixed_code and layer_sizes.get(fixed_code[0]) != len(fixed_code[1]):
            fixed_code = None
        clamps = {
            (layer, unit_index): value
            for (layer, unit_index), value in self.clamps.items()
            if unit_index < layer_sizes.get(layer, 0)
        }
        return replace(
            self,
            traversal=traversal,
            fixed_code=fixed_code,
            clamps=clamps,
            clamped_label=self.clamped_label if models.get_label_name(self.clamped_label) else NO_LABEL,
        )

    def resample_canvas(self, models: DeepModelSet) -> NDArray[np.float32]:
        """Return the canvas at the models' resolution, before corruption."""
        if models.normalizer and self.uses_normalizer:
            return models.normalizer.transform(self.canvas[None], models.shape)[0]
        return resize_images(self.canvas[None], models.shape[::-1], "stretch")[0]

    def corrupt_image(
        self, image: NDArray[np.float32], seed: int
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return `image` with the corruption that the mode applies, and the mask of its observed pixels."""
        known_mask = np.ones_like(self.known_mask)
        if self.mode not in (DBNMode.CLASSIFY, DBNMode.RECONSTRUCT):
            return image, known_mask
        if self.mode is DBNMode.RECONSTRUCT:
            known_mask = self.known_mask & ~create_occlusion_masks((1, *image.shape), self.occlusion, seed)[0]
        return corrupt_images(image[None], self.noise, self.occlusion, seed)[0] * known_mask, known_mask


def list_available_variants(models: DeepModelSet, mode: DBNMode) -> list[ModelVariant]:
    """Return the variants of `models` that support `mode`, in order of preference."""
    variants = [variant for variant in mode.supported_variants if variant in models.networks]
    if mode is DBNMode.CLASSIFY and not models.classes.get(ModelVariant.BELIEF_NET):
        variants = [variant for variant in variants if variant is not ModelVariant.BELIEF_NET]
    if mode is DBNMode.RECONSTRUCT and models.has_2d_code:
        variants.reverse()  # a 2-D code carries too little information to reconstruct from
    return variants


def get_canvas_scale(shape: tuple[int, int]) -> int:
    """Return the number of canvas pixels per side of one pixel of an image of `shape`."""
    return int(np.clip(_TARGET_CANVAS_SIDE // max(shape), 1, _MAX_CANVAS_SCALE))
