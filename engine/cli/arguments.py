"""The commands and their arguments.

main.py imports this module before the libraries are installed, so its top level uses only the standard library.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, get_args, override

from engine import VERSION
from engine.cli.data_arguments import DATA_ARGUMENTS
from engine.cli.graph_arguments import GRAPH_ARGUMENTS
from engine.core import limits
from engine.core.errors import InputError

type Arguments = dict[str, dict[str, Any]]  # the keywords of `add_argument`, by positional name or flag


class Command(NamedTuple):
    """A command NAME, which the function `handle_NAME` of `engine.cli.<module>` runs."""

    module: str
    summary: str
    arguments: Arguments
    reads_graphs: bool = False


class ArgumentParser(argparse.ArgumentParser):
    @override
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _create_number_parser[Number: (int, float)](
    number_type: type[Number], minimum: float, maximum: float = 1e15
) -> Callable[[str], Number]:
    def parse_number(text: str) -> Number:
        value = float(text)  # so that an integer may be written as 1e6
        if not minimum <= value <= maximum:
            raise argparse.ArgumentTypeError(f"should be from {minimum:,} to {maximum:,.0f}, not {text}")
        if number_type(value) != value:
            raise argparse.ArgumentTypeError(f"should be a whole number, not {text}")
        return number_type(value)

    parse_number.__name__ = number_type.__name__  # argparse reports "invalid NAME value"
    return parse_number


def _parse_sizes(text: str) -> list[int]:
    parse_size = _create_number_parser(int, 1, limits.MAX_HIDDEN_UNITS)
    try:
        return [parse_size(item) for item in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"should be whole numbers such as 64,32, not {text}") from None


def _parse_temperatures(text: str) -> dict[str, float]:
    """Return the keys of `ScanConfig` that FROM:TO:N sets."""
    parse_temperature = _create_number_parser(float, 1e-12, limits.MAX_MAGNITUDE)
    parse_count = _create_number_parser(int, 1, 1000)
    try:
        first, last, count = text.split(":")
        return {
            "first": parse_temperature(first),
            "last": parse_temperature(last),
            "count": parse_count(count),
        }
    except ValueError:
        raise argparse.ArgumentTypeError(f"should be FROM:TO:N, such as 1.5:3.5:21, not {text}") from None


_parse_count = _create_number_parser(int, 1)
_parse_seconds = _create_number_parser(float, 0.001)
_SAMPLER_NAMES = ("gibbs", "metropolis", "wolff", "swendsen-wang", "tempering")

_COMMON: Arguments = {
    "--seed": {"type": _create_number_parser(int, 0, limits.MAX_SEED), "help": "fixes the random numbers"},
    "--threads": {"type": _create_number_parser(int, 1, 1024), "help": "the number of cores to use"},
}
_SCENE: Arguments = {
    "scene": {"help": "a preset's name, a .toml scene, a .spindream file, an exported .npz or a graph file"}
}
_DATA: Arguments = {
    "data": {
        "help": "faces, digits, an image, a directory, an IDX, .npy, .npz, .mat or table file, a scene with "
        "training images, or mnist, mnist-test or olivetti, which are downloaded once"
    }
}
_OUTPUT: Arguments = {
    "--out": {"type": Path, "required": True, "metavar": "FILE", "help": "the file to write"}
}
_OPTIONAL_OUTPUT: Arguments = {"--out": {"type": Path, "metavar": "FILE", "help": "save the final state"}}
_TEMPERATURE: Arguments = {
    "--temperature": {
        "type": _create_number_parser(float, 0, limits.MAX_MAGNITUDE),
        "help": "in place of the scene's",
    }
}
_INFERENCE: Arguments = {
    **_SCENE,
    **_DATA,
    **_OUTPUT,
    "--net": {
        "choices": ("stack", "belief-net", "recogniser", "autoencoder"),
        "help": "which of the scene's networks to use",
    },
}
_AS_DRAWN: Arguments = {"--as-drawn": {"action": "store_true", "help": "do not centre and rescale drawings"}}

_RUN: Arguments = {
    **_SCENE,
    "--sweeps": {"type": _create_number_parser(int, 2), "required": True, "help": "the number to measure"},
    "--burn-in": {
        "type": _create_number_parser(int, 0),
        "help": "sweeps before measuring; a tenth of --sweeps by default",
    },
    **_TEMPERATURE,
    "--sampler": {"choices": _SAMPLER_NAMES, "help": "in place of the scene's"},
    "--out": {"type": Path, "metavar": "FILE.npy", "help": "save the state after every measured sweep"},
}
_ANNEAL: Arguments = {
    **_SCENE,
    "--seconds": {"type": _parse_seconds, "default": 5, "help": "the time limit; 5 by default"},
}
_SCAN: Arguments = {
    **_SCENE,
    "--temperatures": {"type": _parse_temperatures, "metavar": "FROM:TO:N", "help": "N evenly spaced values"},
    **_OUTPUT,
    "--sizes": {"type": _parse_sizes, "metavar": "L[,L...]", "help": "lattice sides; two or more locate Tc"},
    "--sweeps": {
        "type": _create_number_parser(int, 20, 1e9),
        "help": "measured at each point; by default 10,000, or fewer in a large scene",
    },
    "--sampler": {"choices": _SAMPLER_NAMES, "help": "by default the scene's, or wolff for a ferromagnet"},
}
_LEARN: Arguments = {
    **_SCENE,
    "--updates": {"type": _parse_count, "help": "weight updates; by default, until the scene's goal"},
    "--epochs": {"type": _parse_count, "help": "for a playground, in place of --updates"},
    **_OPTIONAL_OUTPUT,
}
_TRAIN: Arguments = {
    **_DATA,
    **_OUTPUT,
    "--model": {"choices": ("rbm", "dbn", "autoencoder"), "help": "the kind of model; rbm by default"},
    "--hidden": {
        "type": _parse_sizes,
        "metavar": "N[,N...]",
        "help": "the size of each hidden layer; an autoencoder's last is its code",
    },
    "--fine-tune": {
        "choices": ("both", "up-down", "backpropagation", "none"),
        "help": "for a dbn; by default both if the images have labels, and otherwise none",
    },
    "--seconds": {"type": _parse_seconds, "help": "a time limit, in place of --epochs"},
    "--resume": {"action": "store_true", "help": "continue training the model in --out"},
    "--without-images": {"action": "store_true", "help": "leave the training images out of the saved file"},
    "--half": {"action": "store_true", "help": "save a deep network's final weights as float16"},
}
_DREAM: Arguments = {
    **_SCENE,
    "--frames": {"type": _parse_count, "required": True, "help": "the number of frames to write"},
    **_OUTPUT,
    "--label": {"metavar": "NAME", "help": "clamp this label of a deep belief network"},
    "--plain": {"action": "store_true", "help": "standard Gibbs sampling, one step per frame"},
    **_TEMPERATURE,
}
_COMPLETE: Arguments = {
    **_SCENE,
    **_DATA,
    "--hide": {
        "required": True,
        "help": "top, bottom, left, right, or a mask image that is white where hidden",
    },
    **_OUTPUT,
}

COMMANDS = {
    "presets": Command("dispatch", "list the presets", {}),
    "run": Command("ising", "sample a lattice or a network", _RUN, reads_graphs=True),
    "exact": Command(
        "ising", "enumerate the states of up to 24 free atoms", _SCENE | _TEMPERATURE, reads_graphs=True
    ),
    "anneal": Command("ising", "search for the ground state, or the maximum cut", _ANNEAL, reads_graphs=True),
    "scan": Command("ising", "measure observables against temperature", _SCAN, reads_graphs=True),
    "recall": Command("hopfield", "run a Hopfield network from its cue", _SCENE | _OPTIONAL_OUTPUT),
    "learn": Command(
        "learn", "train a full Boltzmann machine, a perceptron, a playground or a landscape", _LEARN
    ),
    "train": Command("training", "train an RBM, a deep belief network or an autoencoder", _TRAIN),
    "likelihood": Command("generation", "compute the log-likelihood of images under an RBM", _SCENE | _DATA),
    "dream": Command("generation", "write the daydream of an RBM or a deep network", _DREAM),
    "complete": Command("generation", "fill in the hidden part of images", _COMPLETE),
    "classify": Command("inference", "label images", _INFERENCE | _AS_DRAWN),
    "reconstruct": Command("inference", "encode and decode images", _INFERENCE),
    "encode": Command("inference", "write the top layer's codes of images", _INFERENCE),
    "anomalies": Command("inference", "compute the anomaly scores of images", _INFERENCE | _AS_DRAWN),
    "export": Command(
        "export", "write a scene's arrays, its TOML or its edge list", _SCENE | _OUTPUT, reads_graphs=True
    ),
    "convert": Command("export", "write images as training would see them", _DATA | _OUTPUT),
}


def build_command_parser(selected_command: str) -> ArgumentParser:
    """Build the parser of all commands. The training settings, which are slow to import, are added only for `train`."""
    parser = ArgumentParser(
        prog="spindream",
        usage="spindream [SCENE] | spindream COMMAND ...",
        description="Spindream: edit an Ising lattice while it runs, train a Boltzmann machine, and watch it dream.",
        epilog="Without a command it opens the window, on SCENE if one is named.",
    )
    parser.add_argument("--version", action="version", version=f"Spindream {VERSION}")
    subparsers = parser.add_subparsers(dest="command", prog="spindream", metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary, description=command.summary)
        _add_arguments(subparser, command.arguments | _COMMON)
        subparser.add_argument("--json", action="store_true", help="print one JSON object")
        if name == selected_command == "train":
            group = subparser.add_argument_group("training (chosen from the images unless given)")
            _add_arguments(group, _get_training_arguments())
        if command.reads_graphs:
            _add_graph_arguments(subparser)
        if "data" in command.arguments:
            _add_arguments(subparser.add_argument_group("reading the images"), DATA_ARGUMENTS)
    return parser


def build_window_parser(default_scene: str) -> ArgumentParser:
    parser = ArgumentParser(prog="spindream")
    parser.add_argument("scene", nargs="?", default=default_scene)
    _add_arguments(parser, _COMMON)
    _add_graph_arguments(parser)
    return parser


def _add_graph_arguments(parser: argparse.ArgumentParser) -> None:
    _add_arguments(parser.add_argument_group("reading a graph file (detected unless given)"), GRAPH_ARGUMENTS)


def _add_arguments(container: argparse._ActionsContainer, arguments: Arguments) -> None:
    for name, keywords in arguments.items():
        container.add_argument(name, **keywords)


def _get_training_arguments() -> Arguments:
    """Derive one flag from each field of the settings models, as the window derives one control."""
    from engine.models.dbn.settings import FineTuningSettings
    from engine.models.rbm.settings import TrainingSettings

    arguments: Arguments = {}
    for field in (*TrainingSettings.model_fields.values(), *FineTuningSettings.model_fields.values()):
        flag = "--" + str(field.alias).replace("_", "-")
        if flag in _TRAIN:
            continue
        value_type, _ = get_args(field.annotation)  # every field is `T | None`
        arguments[flag] = {"help": field.description}
        if value_type is bool:
            arguments[flag]["action"] = argparse.BooleanOptionalAction
        elif choices := get_args(value_type):
            arguments[flag]["choices"] = choices
        else:
            arguments[flag]["type"] = value_type
    return arguments
