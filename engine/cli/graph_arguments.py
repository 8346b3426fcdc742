"""The options of every command that takes a graph file. Each is a field of `GraphOptions`."""

from argparse import Namespace
from typing import Any, get_args

from engine.io.graphs.options import FormatName, GraphOptions

_FORMAT_NAMES = get_args(FormatName)
GRAPH_ARGUMENTS: dict[str, dict[str, Any]] = {
    "--format": {"choices": _FORMAT_NAMES, "metavar": "NAME", "help": f"one of {', '.join(_FORMAT_NAMES)}"},
    "--header": {"choices": ("yes", "no"), "help": "whether the first row is a header, and not a bond"},
    "--index-base": {
        "choices": ("0", "1", "none"),
        "help": "the first atom's index; none reads indices as names",
    },
    "--duplicates": {
        "choices": ("mean", "sum"),
        "help": "the weight of a pair that is listed more than once",
    },
    "--diagonal": {"choices": ("fields", "ignore"), "help": "what an entry from an atom to itself is"},
    "--values": {"choices": ("plus-minus", "zero-one"), "help": "the values that atoms take"},
    "--weights": {
        "metavar": "NAME",
        "help": "the column, attribute or array that holds the weights, or none",
    },
    "--fields": {
        "metavar": "NAME",
        "help": "the column, attribute, array or file that holds the fields, or none",
    },
}


def get_graph_options(options: Namespace) -> GraphOptions:
    if not hasattr(options, "format"):  # a command that takes DATA has its own --header
        return GraphOptions()
    names = [flag.removeprefix("--").replace("-", "_") for flag in GRAPH_ARGUMENTS]
    return GraphOptions(**{name: getattr(options, name) for name in names})
