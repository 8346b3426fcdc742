"""The commands for lattices and networks: `run`, `exact`, `anneal` and `scan`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.api.exact import run_enumeration
from engine.api.ground_state import run_ground_state_search
from engine.api.sampling import run_sampling
from engine.api.scan import get_default_sweep_count, run_scan
from engine.cli.context import CommandContext
from engine.cli.reports import to_report
from engine.core.atomic import check_output_file, open_atomic
from engine.core.errors import InputError, error_context
from engine.core.schema import validate_model
from engine.core.tasks import Report, Task
from engine.io.csv_export import write_csv
from engine.models.ising.samplers import SamplerKind
from engine.models.ising.scan import ScanConfig
from engine.scenes.ising.simulation import IsingSimulation


def handle_run(context: CommandContext) -> Task[Report]:
    options = context.options
    simulation = _get_simulation(context)
    if options.sampler:
        simulation.sampler_kind = SamplerKind(options.sampler)
    with _open_sample_writer(options.out, (options.sweeps, simulation.network.spin_count)) as write_samples:
        result = yield from run_sampling(
            simulation, options.sweeps, options.burn_in, context.thread_count, write_samples
        )
    report = to_report(result)
    if not result.converged:
        is_tempering = simulation.sampler_kind is SamplerKind.TEMPERING
        remedies = "more sweeps" if is_tempering else "--sampler tempering, more sweeps"
        report["warning"] = (
            "runs from different starts disagree, so the means are averaged over them and the errors show their "
            f"spread; try {remedies} or a higher temperature"
        )
    return report


def handle_exact(context: CommandContext) -> Task[Report]:
    simulation = _get_simulation(context)
    with error_context(context.options.scene):
        return to_report((yield from run_enumeration(simulation)))


def handle_anneal(context: CommandContext) -> Task[Report]:
    task = run_ground_state_search(_get_simulation(context), context.options.seconds, context.thread_count)
    return to_report((yield from task))


def handle_scan(context: CommandContext) -> Task[Report]:
    output_path = context.options.out
    simulation = _get_simulation(context)
    check_output_file(output_path, (".csv",))
    result = yield from run_scan(simulation, _get_scan_config(context, simulation), context.thread_count)
    columns = [
        ["" if math.isnan(value) else value for value in column.tolist()] for column in result.table.values()
    ]
    write_csv(output_path, [list(result.table), *zip(*columns, strict=True)], for_excel=False)
    return to_report(result, exclude=("table",))


def _get_simulation(context: CommandContext) -> IsingSimulation:
    simulation = context.require_simulation(IsingSimulation, "a lattice or a network")
    temperature = getattr(context.options, "temperature", None)
    if temperature is not None:
        simulation.temperature = temperature
    return simulation


def _get_scan_config(context: CommandContext, simulation: IsingSimulation) -> ScanConfig:
    """Combine the options with the scene's own `[model.scan]` table, which they override."""
    options = context.options
    if simulation.custom_scan_config:
        table = simulation.custom_scan_config.model_dump()
    elif not options.temperatures:
        raise InputError("give --temperatures FROM:TO:N, such as 1.5:3.5:21")
    elif options.sizes:
        table = {}
    else:
        table = {"sweeps": get_default_sweep_count(simulation.network.spin_count)}
    overrides = {"sizes": options.sizes, "sweeps": options.sweeps, "sampler": options.sampler}
    table |= {key: value for key, value in overrides.items() if value is not None}
    return validate_model(ScanConfig, table | (options.temperatures or {}))


@contextmanager
def _open_sample_writer(
    path: Path | None, shape: tuple[int, int]
) -> Iterator[Callable[[NDArray[np.int8]], None] | None]:
    """Yield a function that appends rows to a `.npy` file, since all the samples may not fit in memory."""
    if path is None:
        yield None
        return
    check_output_file(path, (".npy",))
    with open_atomic(path) as stream:

        def write_samples(samples: NDArray[np.int8]) -> None:
            stream.write(samples.data)

        np.lib.format.write_array_header_1_0(stream, {"descr": "|i1", "fortran_order": False, "shape": shape})
        yield write_samples
