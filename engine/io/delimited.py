"""Delimited text tables: detection of the separator, the title and the header, and parsing of the numbers."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import clevercsv
import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.io.file_reader import wrap_parse_errors

MAX_TITLE_ROWS = 100  # that are searched for the first row of data

_SEPARATORS = ",;\t| "
_NO_BREAK_SPACE = "\xa0"
_BLANK_ROW_CHARACTERS = f'{_SEPARATORS}"{_NO_BREAK_SPACE}\x1a'  # the last is the end-of-file mark of DOS
_CHUNK_ROWS = 1000
_SEPARATOR_SAMPLE_ROWS = 5
_SEPARATOR_SAMPLE_LENGTH = 5000  # characters per row
_ROW_NAME_SAMPLE_ROWS = 200
_MAX_COINCIDENTALLY_UNIQUE_ROWS = 10
_NUMBER_PATTERN = re.compile(
    r"[-+−]?(\d+(\.\d*|,\d+)?|[.,]\d+)([eE][-+]?\d+)?|[-+]?(nan|inf|infinity)", re.IGNORECASE
)
_THOUSANDS_PATTERN = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_TOKEN_PATTERN = re.compile(f"[^{_SEPARATORS}]+")


@dataclass(frozen=True)
class Table:
    """The rows of a text table. They are stored as lines and split into cells on demand.

    Attributes:
        name: The file's name, for error messages.
        lines: The text of each row, excluding blank lines and the header.
        line_numbers: The 1-based line number of each row in the file.
        separator: The cell delimiter. None means any run of whitespace.
        headings: The cells of the header as written, or empty if there is no header.
    """

    name: str
    lines: list[str]
    line_numbers: list[int]
    separator: str | None
    headings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def get_location(self, row: int) -> str:
        """Return the file name and line number of `row`, as the prefix of an error message."""
        return f"{self.name}, line {self.line_numbers[row]}"

    def get_cells(self, row: int) -> list[str]:
        """Return the cells of `row`, without quotation marks or surrounding whitespace."""
        with wrap_parse_errors(self.get_location(row), "a row"):
            line = self.lines[row] if self.separator else self.lines[row].replace("\t", " ")
            cells = next(csv.reader([line], delimiter=self.separator or " ", skipinitialspace=True))
        return [cell.strip() for cell in cells]

    def get_column(self, column: int) -> list[str]:
        """Return the cells of `column` as text. Call `parse_numbers` first, which validates the row lengths."""
        with wrap_parse_errors(self.name, "a table"):
            return [cell.strip() for cell in self._load_lines(self.lines, object, usecols=[column])[:, 0]]

    def get_headings(self, default_last: str) -> list[str]:
        """Return one heading for each column, or an empty list if there is no header of a matching width.

        A header may be one cell short. Either R has omitted the heading of its row names, which becomes "", or
        the last heading is missing, and becomes `default_last`.
        """
        headings = list(self.headings)
        missing_count = len(self.get_cells(0)) - len(headings)
        if not headings or missing_count not in (0, 1):
            return []
        if missing_count == 0:
            return headings
        if self._has_r_row_names():
            return ["", *headings]
        return [*headings, default_last]

    def drop_rows(self, row_count: int, headings: Sequence[str]) -> Table:
        """Return the table without its first `row_count` rows, and with `headings` as its header."""
        return replace(
            self,
            lines=self.lines[row_count:],
            line_numbers=self.line_numbers[row_count:],
            headings=tuple(headings),
        )

    def pad_rows(self, column_count: int, rows: Iterable[int] | None = None) -> Table:
        """Restore the trailing empty cells that `split_table` strips, in `rows` or by default in all rows."""
        lines = list(self.lines)
        if self.separator is None:
            # The first row determines the expected number of columns.
            lines[0] += ' ""' * (column_count - len(self.get_cells(0)))
            return replace(self, lines=lines)
        if rows is None:
            rows = range(len(lines))
        for row in rows:
            has_quotes = '"' in lines[row]
            cell_count = len(self.get_cells(row)) if has_quotes else lines[row].count(self.separator) + 1
            if cell_count < column_count:
                lines[row] += self.separator * (column_count - cell_count)
        return replace(self, lines=lines)

    def parse_numbers[Float: np.floating](
        self, dtype: type[Float], text_columns: Collection[int] = ()
    ) -> NDArray[Float]:
        """Parse all cells as numbers, with either a decimal point or a decimal comma.

        Args:
            dtype: The type of the result.
            text_columns: The indices of the columns that are not parsed. They are 0 in the result.

        Returns:
            Finite values of shape (row_count, column_count).

        Raises:
            InputError: If a row has the wrong length or a cell is not a finite number, or if every comma in a
                number could also be a thousands separator.
        """
        column_count = len(self.get_cells(0))
        values = np.empty((len(self), column_count), dtype)
        comma_usage = _CommaUsage()
        for start in range(0, len(self), _CHUNK_ROWS):
            chunk = values[start : start + _CHUNK_ROWS]
            lines = self.lines[start : start + _CHUNK_ROWS]
            if comma_usage.is_decimal and self.separator != ",":
                lines = [line.replace(",", ".") for line in lines]
            parsed = self._try_parse_lines(lines, dtype, text_columns)
            if parsed is not None and parsed.shape == chunk.shape:
                chunk[:] = parsed
                continue
            # Parsing cell by cell is slow, but it accepts decimal commas and can locate an error.
            for row in range(start, start + len(chunk)):
                with np.errstate(over="ignore"):
                    values[row] = self._parse_row(row, column_count, text_columns, comma_usage)
        comma_usage.check_unambiguous()
        self._check_finite(values)
        return values

    def _has_r_row_names(self) -> bool:
        """Return whether the first column looks like the unique row names that R's `write.table` adds."""
        names = [self.get_cells(row)[0] for row in range(min(len(self), _ROW_NAME_SAMPLE_ROWS))]
        if len(set(names)) < len(names):
            return False
        if any(is_number(name) and not name.isdigit() for name in names):
            return False
        # In a short table, class labels may be unique too, so R's quoting or numbering is also required.
        is_quoted = self.lines[0].startswith('"')
        return is_quoted or names[:2] == ["1", "2"] or len(names) > _MAX_COINCIDENTALLY_UNIQUE_ROWS

    def _load_lines(self, lines: list[str], dtype: type, **loadtxt_options: Any) -> np.ndarray:
        return np.loadtxt(
            lines, dtype, comments=None, delimiter=self.separator, quotechar='"', ndmin=2, **loadtxt_options
        )

    def _try_parse_lines(
        self, lines: list[str], dtype: type, text_columns: Collection[int]
    ) -> np.ndarray | None:
        """Parse with NumPy's fast reader, and return None if that fails."""
        try:
            return self._load_lines(lines, dtype, converters=dict.fromkeys(text_columns, lambda _: 0))
        except ValueError:
            return None

    def _parse_row(
        self, row: int, column_count: int, text_columns: Collection[int], comma_usage: _CommaUsage
    ) -> list[float]:
        cells = self.get_cells(row)
        if len(cells) != column_count:
            raise InputError(
                f"{self.get_location(row)}: expected {column_count} values, as on line {self.line_numbers[0]}, "
                f"not {len(cells)}"
            )
        values = [0.0] * column_count
        for column, cell in enumerate(cells):
            if column in text_columns:
                continue
            try:
                values[column] = parse_number(cell)
            except ValueError:
                cause = f"{cell[:30]!r} is not a number" if cell else "the cell is empty"
                raise InputError(f"{self._get_cell_location(row, column)}: {cause}") from None
            if "," in cell and not comma_usage.is_decimal:
                comma_usage.record_cell(cell, self._get_cell_location(row, column))
        return values

    def _check_finite(self, values: np.ndarray) -> None:
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0]
            cell = self.get_cells(row)[column]
            raise InputError(f"{self._get_cell_location(row, column)}: {cell[:30]} is not a finite number")

    def _get_cell_location(self, row: int, column: int) -> str:
        return f"{self.get_location(row)}, column {column + 1}"


@dataclass
class _CommaUsage:
    """Tracks whether the commas inside a table's numbers are decimal commas: 0,5 must be, and 1,500 may be."""

    is_decimal: bool = False
    first_ambiguous_cell: str | None = None  # with its location

    def record_cell(self, cell: str, location: str) -> None:
        if not _THOUSANDS_PATTERN.fullmatch(cell):
            self.is_decimal = True
        elif self.first_ambiguous_cell is None:
            self.first_ambiguous_cell = f"{location}: {cell}"

    def check_unambiguous(self) -> None:
        if self.first_ambiguous_cell and not self.is_decimal:
            raise InputError(
                f"{self.first_ambiguous_cell} may be thousands or a decimal; write it without the comma"
            )


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number, including NaN, infinity and numbers with a decimal comma."""
    return bool(_NUMBER_PATTERN.fullmatch(cell))


def parse_number(cell: str) -> float:
    """Convert `cell` like `float`, but also accept a decimal comma and the Unicode minus sign."""
    return float(cell.replace(",", ".").replace("−", "-"))


def has_only_numbers(line: str) -> bool:
    """Return whether `line` consists of numbers, whichever separators it uses."""
    return all(map(is_number, _TOKEN_PATTERN.findall(line)))


def is_index_sequence(cells: list[str], *, any_notation: bool = False) -> bool:
    """Return whether `cells` are 0, 1, 2, ... or 1, 2, 3, ...

    With `any_notation`, they are compared by value, so that 1.0 and 01 match 1.
    """
    sequences = (range(len(cells)), range(1, len(cells) + 1))
    if not any_notation:
        return any(cells == list(map(str, sequence)) for sequence in sequences)
    values = [parse_number(cell) for cell in cells if is_number(cell)]
    return any(values == list(sequence) for sequence in sequences)


def split_table(lines: list[str], name: str, separators: str = _SEPARATORS) -> Table:
    """Detect the separator and return all non-blank rows, including any title and header.

    The empty columns that spreadsheets leave on the left, and each row's trailing empty cells, are removed.

    Args:
        lines: All lines of the file.
        name: The file's name, for error messages.
        separators: The candidate delimiters. The first is the default.
    """
    line_numbers = [number for number, line in enumerate(lines, 1) if line.strip(_BLANK_ROW_CHARACTERS)]
    if not line_numbers:
        raise InputError(f"{name}: no rows found")
    lines = [lines[line_number - 1] for line_number in line_numbers]
    for line_number, line in zip(line_numbers, lines, strict=True):
        if '"' in line and line.count('"') % 2:
            raise InputError(
                f"{name}, line {line_number}: a quotation mark is not closed; cells cannot span lines"
            )
    separator = _detect_separator(lines, name, separators)
    return Table(name, _strip_margins(lines, separator), line_numbers, separator)


def find_numeric_table(lines: list[str], name: str) -> Table:
    """Return the rows from the first mostly numeric one onward, with the header above them if there is one."""
    table = split_table(lines, name)
    for row in range(min(len(table), MAX_TITLE_ROWS)):
        # Numbers with a different separator than the other rows are an error to report, not a title to skip.
        if _is_data_row(table.get_cells(row)) or has_only_numbers(table.lines[row]):
            start = row - 1 if row > 0 and _is_malformed_data_row(table, row - 1) else row
            return table.drop_rows(start, _find_header_above(table, start))
    raise InputError(f"{table.get_location(0)}: expected rows of numbers, but found {table.lines[0][:30]!r}")


def _detect_separator(lines: list[str], name: str, separators: str) -> str | None:
    """Return the delimiter, or None for whitespace. The last rows are sampled, to avoid the title and header."""
    sample_lines = lines[max(-_SEPARATOR_SAMPLE_ROWS, -len(lines) // 2) :]
    if len(sample_lines[-1]) >= _SEPARATOR_SAMPLE_LENGTH:
        sample_lines = sample_lines[-1:]
    sample = "\n".join(line[:_SEPARATOR_SAMPLE_LENGTH].strip() for line in sample_lines)
    # clevercsv misreads both aligned columns and space-separated numbers with decimal commas.
    if " " in separators and all(map(is_number, sample.split())) and " " in sample:
        return None
    with wrap_parse_errors(name, "a table"):
        dialect = clevercsv.Detector().detect(sample, delimiters=list(separators))
    delimiter = dialect.delimiter if dialect else ""
    if delimiter == " ":
        return None
    return delimiter or separators[0]


def _strip_margins(lines: list[str], separator: str | None) -> list[str]:
    if separator is None:
        return [line.strip(f"\t {_NO_BREAK_SPACE}") for line in lines]
    empty_column_count = min(len(line) - len(line.lstrip(separator)) for line in lines)
    trailing_characters = f"{separator} {_NO_BREAK_SPACE}"
    return [line[empty_column_count:].rstrip(trailing_characters).lstrip(" ") for line in lines]


def _is_data_row(cells: list[str]) -> bool:
    """Return whether the non-empty cells are mostly numbers, start with two, or are one number and a label."""
    is_numeric = [is_number(cell) for cell in cells if cell]
    is_mostly_numeric = 2 * sum(is_numeric) > len(is_numeric)
    return is_mostly_numeric or is_numeric[:2] == [True, True] or is_numeric == [True, False]


def _is_malformed_data_row(table: Table, row: int) -> bool:
    """Return whether `row` is data with invalid cells, such as n/a, which must not be mistaken for the header."""
    cells = table.get_cells(row)
    next_cells = table.get_cells(row + 1)
    is_below_header = row > 0 and len(set(table.get_cells(row - 1))) == len(cells)
    if len(cells) != len(next_cells) or len(cells) <= 2:
        return False
    numeric_cells = [
        cell
        for cell, next_cell in zip(cells, next_cells, strict=True)
        if is_number(cell) and is_number(next_cell)
    ]
    # An integer may be a heading, unless there already is a header.
    return any(is_below_header or not cell.isdecimal() for cell in numeric_cells)


def _find_header_above(table: Table, row: int) -> list[str]:
    """Return the nearer of the two preceding rows that has a unique cell per column, or else the preceding row.

    This skips a row of units, whose cells typically repeat.
    """
    candidates = [table.get_cells(index) for index in (row - 1, row - 2) if index >= 0]
    column_count = len(table.get_cells(row))
    for cells in candidates:
        if len(set(cells)) == column_count:
            return cells
    return candidates[0] if candidates else []
