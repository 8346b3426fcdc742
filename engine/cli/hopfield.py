"""The `recall` command."""

import numpy as np

from engine.cli.context import CommandContext
from engine.core.atomic import check_output_file
from engine.core.tasks import Report
from engine.io.array_export import write_images
from engine.scenes.hopfield.simulation import HopfieldSimulation


def handle_recall(context: CommandContext) -> Report:
    simulation = context.require_simulation(HopfieldSimulation, "a Hopfield net")
    output_path = context.options.out
    if output_path:
        check_output_file(output_path, (".npy", ".png"))
    result = simulation.recall()
    memories = simulation.memories
    state = simulation.network.state
    if output_path:
        write_images(output_path, (state > 0).reshape(1, *simulation.shape).astype(np.float32))
    return {
        "outcome": result.outcome.value,
        "memories": [memories.get_name(index) for index in result.memory_indices],
        "wrong_atoms": result.hamming_distance,
        "sweeps": simulation.sweep_count,
        "energy": simulation.observables[0],
        "overlaps": memories.compute_overlaps(state).tolist(),
        "stable": memories.stable_mask.tolist(),
    }
