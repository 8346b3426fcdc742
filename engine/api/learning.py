"""Training the small networks of a scene without the window. Each function returns the report of `learn`."""

import math
from collections.abc import Callable

from engine.core.errors import InputError
from engine.core.tasks import Report, Task
from engine.runtime.simulation import Simulation
from engine.scenes.boltzmann.edits import StartTraining
from engine.scenes.boltzmann.simulation import BoltzmannSimulation
from engine.scenes.landscape.simulation import LandscapeSimulation
from engine.scenes.perceptron.simulation import PerceptronSimulation
from engine.scenes.playground.simulation import PlaygroundSimulation

# Without an update count, training stops at the scene's goal or at these limits.
_MAX_BOLTZMANN_UPDATES = 50_000
_MAX_DESCENT_STEPS = 5000


def train_boltzmann_machine(simulation: BoltzmannSimulation, update_count: int | None) -> Task[Report]:
    has_goal = bool(simulation.task.goal)
    if not update_count and not has_goal:
        raise InputError("the scene has no goal to stop at; give --updates")
    StartTraining().apply(simulation)
    if update_count:
        yield from simulation.train(update_count, continue_past_goal=True)
    elif not simulation.is_goal_met:
        simulation.goal_reached = False  # it may have been met earlier, and lost since
        yield from simulation.train(_MAX_BOLTZMANN_UPDATES)

    report: Report = {"updates": simulation.weight_update_count, "atom_updates": simulation.training_cost}
    if has_goal:
        report["goal_met"] = simulation.is_goal_met
    if fit := simulation.evaluation.fit:
        report["divergence"] = fit.kl_divergence
        report["probabilities"] = fit.pattern_probabilities.tolist()
    if codes := simulation.evaluation.codes:
        report["codes"] = codes.bit_strings
        report["completed"] = float(codes.completion_probabilities.mean())
    return report


def train_playground(
    simulation: PlaygroundSimulation, update_count: int | None, epoch_count: int | None
) -> Task[Report]:
    training_run = simulation.training_run
    if not len(training_run.problem.train_indices):
        raise InputError("the scene has no examples to learn from")
    simulation.set_slow_motion(False)

    def get_update_count() -> int:
        return training_run.epoch * training_run.updates_per_epoch + training_run.batch_index

    if epoch_count:
        update_count = epoch_count * training_run.updates_per_epoch
    yield from _advance_updates(simulation, get_update_count, update_count)

    report: Report = {"epochs": training_run.epoch, "updates": get_update_count()}
    scores = {
        "training_loss": training_run.scores.training_loss,
        "test_loss": training_run.scores.test_loss,
        "training_accuracy": training_run.scores.training_accuracy,
        "test_accuracy": training_run.scores.test_accuracy,
    }
    report |= {key: float(score) for key, score in scores.items() if math.isfinite(score)}
    if training_run.stop_reason:
        report["stopped_by"] = training_run.stop_reason.value
    return report


def train_perceptron(simulation: PerceptronSimulation, update_count: int | None) -> Task[Report]:
    yield from _advance_updates(simulation, lambda: simulation.step_count, update_count)
    *weights, threshold = simulation.circuit.neurons[-1]
    return {
        "updates": simulation.step_count,
        "wrong_rows": simulation.truth_table.error_count,
        "weights": weights,
        "threshold": threshold,
    }


def run_landscape_descent(simulation: LandscapeSimulation, update_count: int | None) -> Task[Report]:
    yield from _advance_updates(simulation, lambda: simulation.step_count, update_count)
    if not simulation.all_batches:
        raise InputError("the scene has no starting points; list some under `drops`")
    return {
        "updates": simulation.step_count,
        "balls": [f"{batch.method.value}_{batch.drop_index + 1}" for batch in simulation.batches],
        "losses": [float(batch.losses[0]) for batch in simulation.batches],
        "lowest_loss": simulation.lowest_loss,
        "found_deepest": simulation.found_global_minimum,
        "diverged": simulation.has_diverged,
    }


def _advance_updates(
    simulation: Simulation, get_update_count: Callable[[], int], update_count: int | None
) -> Task[None]:
    """Run `update_count` updates, even past the scene's goal; with None, stop where the window would pause."""
    initial_count = get_update_count()
    target_count = update_count or round(_MAX_DESCENT_STEPS / simulation.min_step)
    completed_count = 0
    while completed_count < target_count:
        updates_per_slice = max(1, int(simulation.steps_per_slice / simulation.min_step))
        simulation.advance(min(target_count - completed_count, updates_per_slice) * simulation.min_step)
        previous_count = completed_count
        completed_count = get_update_count() - initial_count
        if completed_count == previous_count or (simulation.is_finished and not update_count):
            return
        yield previous_count / target_count
