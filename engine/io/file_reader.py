"""Reading, decompression and decoding of input files, within the limits of `engine.io.limits`."""

import gzip
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import ftfy

from engine.core.errors import InputError
from engine.io.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH, MAX_LINES, compute_decompression_limit

COMMENT_PREFIX = "# "  # includes the space, because "#" could be a label

_MARKDOWN_FENCE = "```"
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**20
_MAX_CAUSE_LENGTH = 100

# Called with (completed_count, total_count). It may raise an exception to cancel the operation.
type ProgressCallback = Callable[[int, int], object]


@contextmanager
def wrap_parse_errors(location: str, format_description: str) -> Iterator[None]:
    """Convert any exception to an InputError: "{location}: cannot be read as {format_description}: {cause}".

    Third-party parsers raise nearly every type of exception on a damaged file.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        first_line = str(error).partition("\n")[0][:_MAX_CAUSE_LENGTH]
        cause = getattr(error, "strerror", None) or first_line or "it is damaged"
        raise InputError(f"{location}: cannot be read as {format_description}: {cause}") from error


def read_bytes(path: Path) -> bytes:
    """Return the contents of a regular, non-empty file, decompressed if it is gzipped."""
    with wrap_parse_errors(str(path), "a file"):
        if not path.is_file():
            cause = "not a regular file" if path.exists() else "no such file"
            raise InputError(f"{path}: {cause}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than {MAX_FILE_BYTES >> 20:,} MB")
        data = path.read_bytes()
    if data.startswith(_GZIP_MAGIC):
        data = _decompress_gzip(data, str(path))
    if not data:
        raise InputError(f"{path}: the file is empty")
    return data


def get_format_suffix(path: Path) -> str:
    """Return the lower-case suffix that precedes any `.gz`, such as ".csv" for `Table.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def decode_text(data: bytes, location: str) -> str:
    """Decode text in an encoding that is detected from its contents."""
    with wrap_parse_errors(location, "text"):
        text, _ = ftfy.guess_bytes(data)
    if "\0" in text:
        raise InputError(f"{location}: is not text, or any other supported file format")
    return text.removeprefix("\N{BYTE ORDER MARK}")


def decode_lines(data: bytes, location: str) -> list[str]:
    """Decode text and split it into lines, whose number and length are limited."""
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise InputError(f"{location}: more than {MAX_LINES:,} lines")
    lines = decode_text(data, location).splitlines()
    for line_number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"{location}, line {line_number}: longer than {MAX_LINE_LENGTH:,} characters")
    return lines


def clear_comment_lines(lines: list[str]) -> list[str]:
    """Replace comments and Markdown code fences with empty lines, which preserves the line numbers."""
    prefixes = (COMMENT_PREFIX, _MARKDOWN_FENCE)
    return ["" if line.startswith(prefixes) else line for line in lines]


def get_preceding_comment(lines: list[str], index: int, prefix: str) -> str | None:
    """Return the text after `prefix` on the line before `lines[index]`, or None if that is not a comment.

    `numpy.savetxt` writes the header of a table as such a comment.
    """
    if index == 0 or not lines[index - 1].startswith(prefix):
        return None
    return lines[index - 1].removeprefix(prefix)


def _decompress_gzip(data: bytes, location: str) -> bytes:
    max_bytes = compute_decompression_limit(len(data))
    declared_bytes = int.from_bytes(data[-4:], "little")
    if declared_bytes > max_bytes:
        raise _make_gzip_size_error(location, max_bytes)
    source = io.BytesIO(data)
    chunks = []
    with wrap_parse_errors(location, "gzip"), gzip.open(source) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            chunks.append(chunk)
            # The declared size may be false, so the limit also applies to the input consumed so far.
            max_bytes = compute_decompression_limit(source.tell())
            if len(chunks) > max_bytes // _CHUNK_BYTES + 1:
                raise _make_gzip_size_error(location, max_bytes)
        return b"".join(chunks)


def _make_gzip_size_error(location: str, max_bytes: int) -> InputError:
    return InputError(f"{location}: the archive is truncated, or expands to more than {max_bytes >> 20:,} MB")
