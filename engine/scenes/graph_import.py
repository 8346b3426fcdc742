"""Opens a graph file as an Ising scene, and reports how the file was interpreted."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.core import limits
from engine.core.tasks import Report
from engine.core.vartype import Vartype
from engine.io.graphs.formats import FORMATS
from engine.io.graphs.graph_data import GraphData
from engine.io.graphs.options import GraphOptions
from engine.models.ising.chain import MAX_MEASURED_SPINS
from engine.models.ising.layouts import GraphLayout, compute_ring_positions
from engine.models.ising.model import SpinNetwork
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.ising.simulation import IsingSimulation

_INDEX_BASE_DESCRIPTIONS = {
    None: "taken by name",
    0: "counted from 0",
    1: "counted from 1 in the file, and from 0 here",
}


@dataclass
class GraphScene(Scene):
    """A scene that was read from a graph file.

    Attributes:
        read_report: The detected format and sizes, as keys that every command adds to its report.
        read_summary: The same information as text for the user.
    """

    path: Path
    read_report: Report
    read_summary: str


def load_graph_scene(path: Path, options: GraphOptions, seed: int) -> GraphScene:
    """Read a graph file, and place its spins on a circle. Raise InputError if the file is invalid."""
    from engine.io.graphs.reader import read_graph  # imported late, to keep start-up fast

    graph = read_graph(path, options)
    simulation = IsingSimulation.from_network(_create_network(graph), graph.temperature, seed)
    simulation.max_cut = graph.max_cut
    simulation.maximize = graph.maximize
    presentation = PresentationSettings(
        title=path.stem[: limits.MAX_TITLE_LENGTH], panel="annealing" if graph.max_cut else None
    )
    return GraphScene(presentation, simulation, path, _create_report(graph), _format_summary(graph))


def _create_network(graph: GraphData) -> SpinNetwork:
    # `read_graph` always resolves these two.
    assert graph.vartype is not None
    assert graph.fields is not None
    layout = GraphLayout(graph.edges, compute_ring_positions(graph.spin_count), graph.names)
    network = SpinNetwork.from_weights(layout, graph.weights, graph.vartype)
    network.fields[:] = graph.fields
    for spin_index, value in graph.clamps.items():
        network.clamped[spin_index] = True
        network.state[spin_index] = value
    return network


def _create_report(graph: GraphData) -> Report:
    report: Report = {
        "format": graph.format,
        "convention": FORMATS[graph.format].convention,
        "atoms": graph.spin_count,
        "bonds": len(graph.edges),
        "fields": _count_nonzero_fields(graph),
        "values": str(graph.vartype),
        "index_base": graph.index_base,
    }
    if graph.names and graph.spin_count <= MAX_MEASURED_SPINS:  # the names label the spins' means
        report["names"] = list(graph.names)
    if graph.notes:
        report["notes"] = graph.notes
    return report


def _format_summary(graph: GraphData) -> str:
    graph_format = FORMATS[graph.format]
    spin_values = "0/1" if graph.vartype is Vartype.BINARY else "±1"
    spins = _format_count(graph.spin_count, "atom")
    bonds = _format_count(len(graph.edges), "bond")
    fields = _format_count(_count_nonzero_fields(graph), "field")
    indexing = _INDEX_BASE_DESCRIPTIONS[graph.index_base]
    sentences = [
        f"Read as {graph_format.title}: {spins} ({spin_values}, {indexing}), {bonds} and {fields}",
        f"The file's convention: {graph_format.convention}",
    ]
    if graph.maximize:
        sentences.append("The energy shown is its negative")
    sentences.extend(note[0].upper() + note[1:] for note in graph.notes)
    return " ".join(f"{sentence}." for sentence in sentences)


def _count_nonzero_fields(graph: GraphData) -> int:
    return 0 if graph.fields is None else int(np.count_nonzero(graph.fields))


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
