"""Comments in graph files, including those in which an exported edge list stores its settings.

A setting is a line of the form `# spindream: key = item item ...`. A long list continues on further such lines.
"""

import re
from collections.abc import Iterator
from itertools import batched
from urllib.parse import quote, unquote

from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.io.file_reader import wrap_parse_errors
from engine.io.graphs.graph_data import GraphData, check_spin_count
from engine.io.graphs.options import GraphOptions

_SETTING_PREFIX = "# spindream:"
# A spreadsheet may quote the line and append separators.
_SETTING_PATTERN = re.compile(rf'"?{_SETTING_PREFIX}\s*(?P<key>\w+)\s*=(?P<items>[^,;"]*)')
_ITEMS_PER_LINE = 100
_SPREADSHEET_ERROR = r"DIV/0!|N/A|VALUE!|REF!|NAME\?|NUM!"
# In any other position, # is part of a name, as in C#.
_COMMENT_PATTERN = re.compile(
    rf"""
      ^\s*(?:%|"\#\s|\#(?!{_SPREADSHEET_ERROR})).*          # the whole line
    | (?:^(?P<numbers>[-−+\d.,;eE\s]*\d[,;\s]*)\#             # after a row of numbers
        | (?<=\d)\s+\# | [\s,;]\#(?=\s|$)                    # after a number, or between separators
      )(?!{_SPREADSHEET_ERROR})[^"]*$
    """,
    re.VERBOSE,
)


def strip_comments(lines: list[str]) -> list[str]:
    """Remove `#` and `%` comments. No line is removed, so the line numbers are preserved."""
    return [
        _COMMENT_PATTERN.sub(r"\g<numbers>", line) if "#" in line or "%" in line else line for line in lines
    ]


def check_commented_names(lines: list[str], spin_names: tuple[str, ...], location: str) -> None:
    """Raise InputError if a line that was stripped as a comment could start with a spin name such as #python."""
    if not any(name.startswith("#") for name in spin_names):
        return
    for line_number, line in enumerate(lines, 1):
        if line.startswith("#") and line[1:2].strip():
            raise InputError(
                f"{location}, line {line_number}: may be a comment or a bond; put the name in quotation marks"
            )


def format_settings(settings: dict[str, list[object]]) -> Iterator[str]:
    """Yield the comment lines. Items are percent-encoded, so that a spreadsheet keeps each line as one cell."""
    for key, items in settings.items():
        for batch in batched(items, _ITEMS_PER_LINE, strict=False):
            encoded_items = " ".join(quote(str(item), safe=":+") for item in batch)
            yield f"{_SETTING_PREFIX} {key} = {encoded_items}\n"


def parse_settings(lines: list[str]) -> dict[str, list[str]]:
    """Return the decoded items of each setting. This is the inverse of `format_settings`."""
    settings: dict[str, list[str]] = {}
    for line in lines:
        if "#" in line and (match := _SETTING_PATTERN.match(line.strip(",; \t"))):
            settings.setdefault(match["key"], []).extend(map(unquote, match["items"].split()))
    return settings


def get_spin_count(settings: dict[str, list[str]], location: str) -> int | None:
    """Return the `atoms` setting, which is required if there are any settings."""
    if not settings:
        return None
    with wrap_parse_errors(location, "an exported edge list, with a number of atoms"):
        spin_count = int(settings["atoms"][0])
    check_spin_count(spin_count, location)
    return spin_count


def apply_settings(graph: GraphData, settings: dict[str, list[str]], location: str) -> None:
    """Update `graph` in place from the settings of an exported edge list."""
    if settings:
        graph.default_options = GraphOptions(diagonal="fields", duplicates="sum")
    for key, items in settings.items():
        with wrap_parse_errors(f"{location}, {key}", "a setting of an exported edge list"):
            match key:
                case "atoms":
                    pass  # see `get_spin_count`
                case "temperature":
                    graph.temperature = float(items[0])
                case "values":
                    graph.vartype = Vartype(items[0])
                case "max_cut":
                    graph.max_cut = items == ["true"]
                case "maximize":
                    graph.maximize = items == ["true"]
                case "clamps":
                    pairs = (item.split(":") for item in items)
                    graph.clamps = {int(index): int(value) for index, value in pairs}
                case "names":
                    names_by_index = dict(item.split(":", 1) for item in items)
                    graph.names = tuple(
                        names_by_index.get(str(index), "") for index in range(graph.spin_count)
                    )
                case _:
                    raise InputError(
                        f"{location}: the setting {key!r} is unknown, and may need a newer Spindream"
                    )
