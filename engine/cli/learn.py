"""The `learn` command."""

from pathlib import Path

from engine.api import learning
from engine.cli.checkpoints import Checkpointer
from engine.cli.console import log_message
from engine.cli.context import CommandContext
from engine.core.atomic import check_output_file, is_same_file
from engine.core.errors import InputError
from engine.core.tasks import Report, Task
from engine.scenes.boltzmann.simulation import BoltzmannSimulation
from engine.scenes.files import ARCHIVE_SUFFIX, save_scene
from engine.scenes.landscape.simulation import LandscapeSimulation
from engine.scenes.perceptron.simulation import PerceptronSimulation
from engine.scenes.playground.simulation import PlaygroundSimulation


def handle_learn(context: CommandContext) -> Task[Report]:
    options = context.options
    task = _create_training_task(context)
    if not options.out:
        return task
    check_output_file(options.out, (ARCHIVE_SUFFIX,))
    # Training a file in place continues the run that it holds, so checkpoints may replace it.
    checkpoint_path = options.out if is_same_file(options.out, Path(options.scene)) else None
    advice = "To continue, pass the saved file to learn."
    checkpointer = Checkpointer(options.out, checkpoint_path, log_message, advice)
    return checkpointer.run_task(task, lambda path: save_scene(path, context.scene))


def _create_training_task(context: CommandContext) -> Task[Report]:
    options = context.options
    simulation = context.scene.simulation
    if options.epochs and (options.updates or not isinstance(simulation, PlaygroundSimulation)):
        raise InputError("--epochs is for a playground, in place of --updates")
    match simulation:
        case PlaygroundSimulation():
            return learning.train_playground(simulation, options.updates, options.epochs)
        case PerceptronSimulation():
            return learning.train_perceptron(simulation, options.updates)
        case LandscapeSimulation():
            return learning.run_landscape_descent(simulation, options.updates)
    description = "a full Boltzmann machine, a perceptron, a playground or a landscape"
    machine = context.require_simulation(BoltzmannSimulation, description)
    return learning.train_boltzmann_machine(machine, options.updates)
