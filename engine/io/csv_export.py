"""Export of numbers and labels as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from engine.core.atomic import check_output_file, open_atomic
from engine.io.formula_escaping import escape_formula


def write_csv(path: Path, rows: Iterable[Sequence[object]], for_excel: bool = True) -> None:
    """Write `rows` atomically as UTF-8, escaping any text that a spreadsheet would evaluate.

    With `for_excel`, the file starts with a byte-order mark, which Excel needs to detect the encoding.
    """
    check_output_file(path, (".csv",))
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow([escape_formula(cell) if isinstance(cell, str) else cell for cell in row])
    encoding = "utf-8-sig" if for_excel else "utf-8"
    with open_atomic(path) as stream:
        stream.write(buffer.getvalue().encode(encoding, errors="replace"))
