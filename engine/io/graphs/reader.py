"""The entry point for reading a graph file: format detection, and dispatch to the format's parser."""

import os
import re
from dataclasses import replace
from pathlib import Path

from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.io.arrays import is_idx
from engine.io.datasets.loading import has_image_paths
from engine.io.delimited import split_table
from engine.io.file_reader import decode_lines, get_format_suffix, get_preceding_comment, read_bytes
from engine.io.graphs import comments, dimacs, networkx_files
from engine.io.graphs.edge_headers import find_endpoint_header, has_endpoint_headings
from engine.io.graphs.edge_lists import parse_edge_list
from engine.io.graphs.field_files import read_fields
from engine.io.graphs.formats import apply_format
from engine.io.graphs.graph_data import GraphData
from engine.io.graphs.matrices import parse_matrix_market
from engine.io.graphs.matrix_tables import parse_matrix_table
from engine.io.graphs.named_arrays import ARRAY_MAGIC, parse_arrays
from engine.io.graphs.options import (
    MQLIB_INTERPRETATION,
    AmbiguousGraphError,
    FormatName,
    GraphOptions,
    Interpretation,
    NotAGraphError,
)
from engine.io.headings import TOTAL_ROW_NAMES
from engine.io.subprocess_parser import parse_without_blocking

# The part of a file that is searched for a signature.
_SIGNATURE_LINE_COUNT = 1000
_SIGNATURE_LINE_LENGTH = 1000
# The part that `is_graph_file` reads.
_PREVIEW_BYTES = 2**16
_PREVIEW_LINE_COUNT = 100

_DIMOD_VARTYPE_PATTERN = re.compile(
    r"^\W*#.*vartype\s*[:=]\s*(?:Vartype\.)?(SPIN|BINARY)", re.IGNORECASE | re.MULTILINE
)
_SERVER_PARAMETER_PATTERN = re.compile(r"\s*(name|type|size)\s*:", re.IGNORECASE)
# In order of priority.
_SIGNATURES: dict[FormatName, re.Pattern[str]] = {
    "matrix-market": re.compile(r"\A\s*%+MatrixMarket", re.IGNORECASE),
    "graphml": re.compile(r"<graphml[\s>]"),
    "gml": re.compile(r"^\s*graph\s*\[", re.MULTILINE),
    "qbsolv": re.compile(r"^\s*p\s+qubo\s", re.MULTILINE),
    "dimacs": re.compile(rf"^\s*{dimacs.DIMACS_HEADER_PATTERN.pattern}", re.MULTILINE),
    "dimod": _DIMOD_VARTYPE_PATTERN,
    "networkx": re.compile(r"^[^#\n]*[\s,;]\{(?:'.*)?\}\s*$", re.MULTILINE),
    "spin-glass-server": re.compile(rf"\A(?:\s*#.*\n)*{_SERVER_PARAMETER_PATTERN.pattern}", re.IGNORECASE),
}
# Each group is named after the format that it matches.
_UNSUPPORTED_SIGNATURE = re.compile(
    r"\s*(?:"
    r"(?P<JSON>\{\s*\"|\[\s*[\[{])"
    r"|(?P<GEXF>(?:<\?xml.*?>\s*)?<gexf)"
    r"|(?P<Pajek>\*(?i:vertices|network))"
    r"|(?P<Graphviz>(?:strict )?(?:di)?graph\b[^\n,;]*\{)"
    r")"
)
# Any other --format changes only the meaning of the numbers, so that a Matrix Market file can hold a QUBO.
_SYNTAX_DEFINING_FORMATS = ("matrix-market", "graphml", "gml", "qbsolv", "dimacs")
_PIXEL_VALUE_PATTERN = re.compile(r"1(\.0*)?|0?(\.\d*)?|255")


def read_graph(path: Path, options: GraphOptions = GraphOptions()) -> GraphData:  # noqa: B008 (frozen)
    """Read an Ising model from a file in any supported format, and convert it to Spindream's energy convention.

    Raises:
        AmbiguousGraphError: If the file has several interpretations that `options` does not resolve.
        NotAGraphError: If the file holds no graph, and may hold images.
        InputError: If the file is unreadable, invalid or too large.
    """
    location = str(path)
    if path.exists() and has_image_paths([path]):
        raise NotAGraphError(f"{location}: holds images, not a scene or a graph")
    data = read_bytes(path)
    if is_idx(data):
        raise NotAGraphError(f"{location}: is an IDX file, not a scene or a graph")

    field_path = _get_field_path(options)
    parser_options = replace(options, fields="none") if field_path else options
    if data.startswith(ARRAY_MAGIC):
        graph = parse_arrays(data, location, parser_options)
    else:
        graph = parse_without_blocking(_parse_text, data, location, get_format_suffix(path), parser_options)
    if field_path:
        graph.fields = read_fields(field_path, graph)
    elif options.fields not in (None, "none") and graph.fields is None:
        raise InputError(f"{location}: --fields {options.fields} is neither a file nor a part of this one")
    return apply_format(graph, options, location)


def is_graph_file(path: Path) -> bool:
    """Guess from its first lines whether `path` is a graph in a text format, as opposed to a table of pixels."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            text = stream.read(_PREVIEW_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return False
    lines = text.splitlines()[:_PREVIEW_LINE_COUNT]
    tokenized_lines = (re.findall(r'[^\s,;"]+', line) for line in comments.strip_comments(lines))
    rows = [cells for cells in tokenized_lines if cells]
    if not all("".join(cells).isprintable() for cells in rows):
        return False
    if _detect_format(lines) or (rows and has_endpoint_headings(rows[0])):
        return True
    has_edge_shape = max(map(len, rows), default=0) in (2, 3)
    has_only_pixel_values = all(_PIXEL_VALUE_PATTERN.fullmatch(cell) for cells in rows[1:] for cell in cells)
    return has_edge_shape and not has_only_pixel_values


def _get_field_path(options: GraphOptions) -> Path | None:
    """Return `options.fields` as a path if it names a file, as opposed to a column or an array."""
    if options.fields and os.path.isfile(options.fields):  # noqa: PTH113 (this function never raises)
        return Path(options.fields)
    return None


def _detect_format(lines: list[str]) -> FormatName | None:
    text = "\n".join(line[:_SIGNATURE_LINE_LENGTH] for line in lines[:_SIGNATURE_LINE_COUNT])
    return next((format_name for format_name, pattern in _SIGNATURES.items() if pattern.search(text)), None)


def _parse_text(data: bytes, location: str, suffix: str, options: GraphOptions) -> GraphData:
    lines = decode_lines(data, location)
    syntax = options.format if options.format in _SYNTAX_DEFINING_FORMATS else _detect_format(lines)
    match syntax:
        case "matrix-market":
            return parse_matrix_market(lines, location)
        case "graphml":
            return networkx_files.parse_graphml(lines, location, options)
        case "gml":
            return networkx_files.parse_gml(lines, location, options)
        case "networkx":
            return networkx_files.parse_networkx_edge_list(lines, location, options)
        case "qbsolv":
            return dimacs.parse_qbsolv(comments.strip_comments(lines), location, options)
        case "dimacs":
            return dimacs.parse_dimacs(comments.strip_comments(lines), location, options)
        case "spin-glass-server":
            lines = _strip_server_parameters(lines, location)

    # The remaining formats are tables. That includes dimod's, whose own parser silently skips invalid lines.
    _check_supported(lines, location)
    format_name = options.format or syntax or _infer_format_from_suffix(suffix, location)
    graph = _parse_table(lines, location, replace(options, format=format_name))
    if syntax == "dimod" and (
        match := _DIMOD_VARTYPE_PATTERN.search("\n".join(lines[:_SIGNATURE_LINE_COUNT]))
    ):
        graph.vartype = Vartype.SPIN if match[1].upper() == "SPIN" else Vartype.BINARY
    return graph


def _check_supported(lines: list[str], location: str) -> None:
    """Raise InputError for a known graph format that has no parser, which would otherwise be read as a table."""
    if match := _UNSUPPORTED_SIGNATURE.match("\n".join(line[:100] for line in lines[:10])):
        raise InputError(
            f"{location}: is a {match.lastgroup} file, which is not supported; save it as GraphML or as an edge list"
        )


def _infer_format_from_suffix(suffix: str, location: str) -> FormatName | None:
    """Identify the formats that look like a Gset file or a plain edge list, but have another sign convention."""
    match suffix:
        case ".sg" | ".gsg":
            return "spin-glass-server"
        case ".coo":
            raise AmbiguousGraphError(
                f"{location}: is named like dimod's files, but states no vartype",
                [
                    Interpretation(
                        "dimod's SPIN model: E = Σ J s s + Σ h s", {"format": "dimod", "values": "plus-minus"}
                    ),
                    Interpretation("dimod's BINARY model", {"format": "dimod", "values": "zero-one"}),
                    Interpretation("an edge list: E = −Σ w s s", {"format": "edge-list"}),
                ],
            )
        case ".qubo":
            raise AmbiguousGraphError(
                f"{location}: is named like a QUBO, but has no p line",
                [Interpretation("minimise x′Qx", {"format": "qubo"}), MQLIB_INTERPRETATION],
            )
    return None


def _strip_server_parameters(lines: list[str], location: str) -> list[str]:
    """Replace the `name:`, `type:` and `size:` lines of a Spin Glass Server file with empty lines."""
    matches = [_SERVER_PARAMETER_PATTERN.match(line) if ":" in line else None for line in lines]
    sample_count = sum(match[1].lower() == "name" for match in matches if match)
    if sample_count > 1:
        raise InputError(f"{location}: holds {sample_count} samples; save one in each file")
    return ["" if match else line for line, match in zip(lines, matches, strict=True)]


def _parse_table(lines: list[str], location: str, options: GraphOptions) -> GraphData:
    """Parse delimited text as a square matrix if possible, and otherwise as an edge list."""
    table = split_table(_strip_comments_except_header(lines), location)
    last_cells = table.get_cells(-1)
    if last_cells[0].lower() in TOTAL_ROW_NAMES and options.index_base != "none":
        raise InputError(
            f"{table.get_location(-1)}: looks like a row of totals; delete it, or give --index-base none if it "
            "names an atom"
        )
    if options.format in (None, "matrix", "qubo") and find_endpoint_header(table) is None:
        matrix_graph = parse_matrix_table(table, options)
        if matrix_graph is not None:
            return matrix_graph
    if options.format == "matrix":
        raise InputError(
            f"{location}: is not a square matrix: it has {len(table):,} rows, the last of {len(last_cells):,} values"
        )
    settings = comments.parse_settings(lines)
    graph = parse_edge_list(table, options, comments.get_spin_count(settings, location))
    comments.check_commented_names(lines, graph.names, location)
    comments.apply_settings(graph, settings, location)
    return graph


def _strip_comments_except_header(lines: list[str]) -> list[str]:
    """Strip the comments, but uncomment endpoint headings directly above the first row if they match its layout."""
    stripped_lines = comments.strip_comments(lines)
    first_index = next((index for index, line in enumerate(stripped_lines) if line.strip()), 0)
    comment = get_preceding_comment(lines, first_index, prefix="#")
    if comment is None:
        return stripped_lines
    header = comment.lstrip("# ")
    first_row = stripped_lines[first_index]
    headings = re.split(r"[\s,;]+", header.strip())
    has_same_length = len(headings) == len(re.split(r"[\s,;]+", first_row.strip()))
    has_same_separators = all((separator in header) == (separator in first_row) for separator in ",;")
    if has_same_length and has_same_separators and has_endpoint_headings(headings, allow_single_letters=True):
        stripped_lines[first_index - 1] = "\t".join(headings) if "\t" in first_row else header
    return stripped_lines
