"""Image completion and denoising by Gibbs sampling conditioned on the known pixels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.core.numerics import logit
from engine.core.tasks import Task
from engine.kernels.thread_pool import map_in_threads
from engine.models.rbm.chains import GibbsChains
from engine.models.rbm.model import RBMModel

_CHAINS_PER_IMAGE = 16
_STEPS_PER_FRAME = 10
_BURN_IN_FRAMES = 10
_FRAMES_PER_IMAGE = 28  # in `complete_images`, including the burn-in
_IMAGES_PER_CHUNK = 4
_FLIP_PROBABILITY = 0.1  # the assumed probability that a known binary pixel is wrong, when denoising


class CompletionSampler:
    """Samples P(unknown pixels | known pixels) with several chains per image.

    Unknown pixels start from the mean training image, so their values in `images` have no effect.

    Args:
        images: Shape (image_count, height, width). Denoising with binary units supports only one image.
        known_mask: Shape (height, width), shared by all images.
        denoise: Treat the known pixels as noisy observations, and estimate them too.
    """

    def __init__(
        self,
        rbm: RBMModel,
        images: NDArray[np.float32],
        known_mask: NDArray[np.bool_],
        seed: int,
        denoise: bool = False,
    ) -> None:
        self.rbm = rbm
        self.frame_count = 0
        self.chains = GibbsChains(rbm, len(images) * _CHAINS_PER_IMAGE, seed)
        self._images = images
        self._denoise = denoise
        self._exact_mask = np.zeros_like(known_mask) if denoise else known_mask

        is_known = known_mask.ravel()
        pixels = rbm.flatten(images).repeat(_CHAINS_PER_IMAGE, axis=0)
        initial_pixels = np.where(is_known, pixels, rbm.statistics.mean_image if rbm.statistics else 0.5)
        if denoise and not rbm.is_gaussian:
            self.chains.initialize_visible(initial_pixels)
            # The log-likelihood ratio of the observed pixel, given a true value of 1 rather than 0.
            log_ratios = is_known * (1 - 2 * pixels[0]) * logit(np.array(_FLIP_PROBABILITY))
            self.chains.set_visible_bias_offsets(log_ratios)
        else:
            # Gaussian units already model noise: with the pixels clamped, E[v | h] is the denoised image.
            self.chains.initialize_visible(initial_pixels, clamped=is_known)

    def advance(self, temperature: float = 1.0) -> None:
        """Run the Gibbs steps of one frame."""
        self.chains.run(_STEPS_PER_FRAME, temperature, accumulate_means=self.frame_count >= _BURN_IN_FRAMES)
        self.frame_count += 1

    def reset_mean(self) -> None:
        """Discard the accumulated mean, without repeating the burn-in. Call it after the weights change."""
        self.frame_count = min(self.frame_count, _BURN_IN_FRAMES)
        self.chains.visible_mean_sums[:] = 0

    def get_samples(self) -> NDArray[np.float32]:
        """Return each chain's current visible means, shape (image_count, chain_count, height, width)."""
        return self.rbm.to_images(self.chains.visible.means).reshape(-1, _CHAINS_PER_IMAGE, *self.rbm.shape)

    def estimate_mean(self) -> NDArray[np.float32]:
        """Return the posterior mean, which minimizes the expected squared error, in the shape of `images`."""
        rbm = self.rbm
        accumulated_steps = (self.frame_count - _BURN_IN_FRAMES) * _STEPS_PER_FRAME
        if rbm.is_gaussian and self._denoise:
            chain_means = rbm.compute_visible_means(self.chains.hidden.means[:, : rbm.hidden_count])
        elif accumulated_steps > 0:
            sums = self.chains.visible_mean_sums[:, : rbm.visible_count]
            chain_means = sums * np.float32(rbm.visible_scale / accumulated_steps)
        else:
            chain_means = self.get_samples()
        mean = chain_means.reshape(-1, _CHAINS_PER_IMAGE, *rbm.shape).mean(axis=1).clip(0, 1)
        return np.where(self._exact_mask, self._images, mean)

    def estimate_std(self) -> NDArray[np.float32]:
        """Return each pixel's posterior standard deviation, from 0 to 0.5, in the shape of `images`."""
        if self.rbm.is_gaussian:
            std = self.get_samples().std(axis=1)
        else:
            mean = self.estimate_mean()
            std = np.sqrt(mean * (1 - mean))
        return std * ~self._exact_mask


def complete_images(
    rbm: RBMModel,
    images: NDArray[np.float32],
    known_mask: NDArray[np.bool_],
    seed: int,
    thread_count: int = 1,
) -> Task[NDArray[np.float32]]:
    """Return a copy of `images` with the unknown pixels replaced by their posterior means.

    The known pixels only add a constant to the hidden preactivations, so the chains run in a smaller model
    that has just the unknown pixels.

    Args:
        images: Shape (image_count, height, width).
        known_mask: Shape (height, width), shared by all images.
    """
    completed_images = images.copy()
    if known_mask.all():
        return completed_images
    reduced_rbm = _select_visible_units(rbm, ~known_mask.ravel())

    def complete_chunk(start: int) -> NDArray[np.float32]:
        offsets = rbm.compute_preactivations(images[start : start + _IMAGES_PER_CHUNK] * known_mask)
        sampler = CompletionSampler(
            reduced_rbm,
            images=np.zeros((len(offsets), *reduced_rbm.shape), np.float32),
            known_mask=np.zeros(reduced_rbm.shape, np.bool_),
            seed=seed + (start << 32),
        )
        sampler.chains.set_hidden_bias_offsets(offsets.repeat(_CHAINS_PER_IMAGE, axis=0))
        for _ in range(_FRAMES_PER_IMAGE):
            sampler.advance()
        return sampler.estimate_mean()[:, 0]

    starts = range(0, len(images), _IMAGES_PER_CHUNK)
    for start, pixels in zip(starts, map_in_threads(complete_chunk, starts, thread_count), strict=True):
        completed_images[start : start + _IMAGES_PER_CHUNK, ~known_mask] = pixels
        yield start / len(images)
    return completed_images


def _select_visible_units(rbm: RBMModel, visible_mask: NDArray[np.bool_]) -> RBMModel:
    """Return a model of the masked visible units, as one row of pixels, with zero hidden biases."""
    statistics = rbm.statistics
    if statistics:
        statistics = replace(statistics, mean_image=statistics.mean_image[visible_mask])
    return RBMModel(
        (1, int(visible_mask.sum())),
        rbm.weights[visible_mask],
        rbm.visible_bias[visible_mask],
        np.zeros_like(rbm.hidden_bias),
        rbm.visible_std,
        statistics,
    )
