"""The immutable description of an Ising scene that the window draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.vartype import Vartype
from engine.models.ising.annealing import AnnealingSchedule
from engine.models.ising.averages import Estimate
from engine.models.ising.histogram import HistogramComparison
from engine.models.ising.layouts import GraphLayout, LatticeLayout
from engine.models.ising.model import EnergyScales
from engine.models.ising.samplers import SamplerKind
from engine.scenes.ising.display_grid import DisplayGrid
from engine.scenes.ising.experiments import ExperimentResults
from engine.scenes.ising.rendering import (
    Diagram,
    Raster,
    render_network,
)
from engine.scenes.ising.state import IsingState
from engine.scenes.ising.update_trace import UpdateTrace

_MAX_COUNTED_SPINS = 2**16  # above this, counting the free spins for every frame is too slow


@dataclass(frozen=True, eq=False)
class IsingSnapshot:
    """The values of an `IsingState` at one instant. Attributes that are not listed here are documented there.

    Attributes:
        rendering: The visible part of the network.
        state: All the spin values, or None if the network is too large for the exact distribution.
        free_spin_count: None in a large network.
        magnetization: The mean spin value.
        estimate: The running means of |magnetization| and the energy, once there are enough sweeps.
        comparison: The visit counts and the exact distribution, once it has been computed.
        chains_disagree: Whether chains from different initial states give different means.
        last_update: The trace of the last update, in slow motion.
        update_history_length: The number of slow-motion updates that can be undone.
        cut: The weight of the current cut, in a Max-Cut problem.
        cluster_size: The number of spins that the last cluster move flipped, with a cluster sampler.
    """

    layout: LatticeLayout | GraphLayout
    vartype: Vartype
    rendering: Diagram | Raster
    state: NDArray[np.int8] | None
    temperature: float
    field: float
    sampler_kind: SamplerKind
    sweep_count: int
    update_count: int
    free_spin_count: int | None
    energy: float
    magnetization: float
    curve: NDArray[np.float64]
    estimate: Estimate | None
    comparison: HistogramComparison | None
    chains_disagree: bool
    last_update: UpdateTrace | None
    update_history_length: int
    annealing_schedule: AnnealingSchedule
    has_custom_schedule: bool
    energy_scales: EnergyScales
    anneal_sweep_index: int | None
    best_energy: float | None
    cut: float | None
    best_cut: float | None
    cluster_size: int | None
    experiment_results: ExperimentResults


def get_display_size(layout: LatticeLayout | GraphLayout) -> tuple[int, int]:
    """Return the (width, height) of the layout's display grid, in cells."""
    grid = DisplayGrid.from_layout(layout)
    return grid.width, grid.height


def create_ising_snapshot(state: IsingState) -> IsingSnapshot:
    network = state.network
    analysis = state.analysis
    view = state.view
    energy, spin_sum = state.observables
    cluster_mask = state.sampler.cluster_mask
    return IsingSnapshot(
        layout=network.layout,
        vartype=network.vartype,
        rendering=render_network(network, view, cluster_mask if view.show_clusters else None),
        state=network.state.copy() if analysis.supports_exact else None,
        temperature=state.temperature,
        field=network.uniform_field,
        sampler_kind=state.sampler_kind,
        sweep_count=state.sweep_count,
        update_count=state.update_count,
        free_spin_count=network.free_spin_count if network.spin_count <= _MAX_COUNTED_SPINS else None,
        energy=energy,
        magnetization=spin_sum / network.spin_count,
        curve=state.curve.points,
        estimate=analysis.estimate_means(),
        comparison=analysis.compare_with_exact(),
        chains_disagree=analysis.chains_disagree,
        last_update=state.update_history[-1].trace if state.update_history else None,
        update_history_length=len(state.update_history),
        annealing_schedule=state.annealing_schedule,
        has_custom_schedule=state.custom_schedule is not None,
        energy_scales=state.energy_scales,
        anneal_sweep_index=state.anneal_sweep_index,
        best_energy=state.best[0] if state.best else None,
        cut=state.cut,
        best_cut=state.best_cut,
        cluster_size=None if cluster_mask is None else int(np.count_nonzero(cluster_mask)),
        experiment_results=state.experiment_runner.collect_results(estimate_critical=view.panel == "scan"),
    )
