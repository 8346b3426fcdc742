"""Recognition of image files by suffix, and matching of image paths to the names that a label file lists."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.io.formula_escaping import strip_formula_escape

# HEIC cannot be decoded. It is listed so that the error is about an image format, and not about a text table.
IMAGE_SUFFIXES = (
    ".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp",
    ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".heic",
)  # fmt: skip

_PATH_SEPARATOR_PATTERN = re.compile(r"[/\\]")
_MAX_PATH_DEPTH = 40

type _PathParts = tuple[str, ...]


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


@dataclass(frozen=True)
class ImageFiles:
    """The image files of a dataset.

    Attributes:
        paths: The files, in the order of the dataset.
        directory: The directory that contains all of `paths`, or None if they were selected individually.
    """

    paths: Sequence[Path]
    directory: Path | None

    @property
    def location(self) -> str:
        """The prefix of error messages about the files as a whole."""
        return str(self.directory) if self.directory else "the selected files"

    def get_display_name(self, index: int) -> str:
        """Return the path of a file relative to `directory`, or its base name if there is no directory."""
        path = self.paths[index]
        return path.relative_to(self.directory).as_posix() if self.directory else path.name

    def match_names(self, names: Sequence[str]) -> list[list[int]]:
        """For each file, return the indices of the `names` that share the most trailing path components with it.

        A name may use either kind of slash. It must not contradict the part of the path below `directory`. The
        components above that only break ties, because the files may have moved since they were listed. A file
        without an exact match is tried again case-insensitively, and then without its suffix and leading zeros.
        """
        path_parts, required_depths = self._split_paths()
        name_parts = [_split_path(name) for name in names]
        matches: list[list[int]] = [[] for _ in self.paths]
        normalizers: list[Callable[[_PathParts], _PathParts]] = [tuple, _normalize_case, _normalize_stem]
        for normalize in normalizers:
            if all(matches):
                break
            name_index = _NameIndex([normalize(parts) if parts else () for parts in name_parts])
            for file_index, parts in enumerate(path_parts):
                if not matches[file_index]:
                    matches[file_index] = name_index.find_rows(normalize(parts), required_depths[file_index])
        return matches

    def _split_paths(self) -> tuple[list[_PathParts], list[int]]:
        """Return the components of each absolute path, and how many of the last ones identify the file."""
        if self.directory is None:
            return [_split_path(str(path.absolute())) for path in self.paths], [1] * len(self.paths)
        root_parts = _split_path(str(self.directory.absolute()))
        root_depth = len(self.directory.parts)
        relative_parts = [_split_path("/".join(path.parts[root_depth:])) for path in self.paths]
        return [root_parts + parts for parts in relative_parts], [len(parts) for parts in relative_parts]


class _NameIndex:
    """Looks up the rows of a list of paths by their trailing components."""

    def __init__(self, names: Sequence[_PathParts]) -> None:
        self._rows_by_name: dict[_PathParts, list[int]] = defaultdict(list)
        self._rows_by_tail: dict[_PathParts, list[int]] = defaultdict(list)
        for row, parts in enumerate(names):
            self._rows_by_name[parts].append(row)
            for start in range(1, len(parts)):
                self._rows_by_tail[parts[start:]].append(row)

    def find_rows(self, parts: _PathParts, required_depth: int) -> list[int]:
        """Return the rows with the longest match that contradicts none of the last `required_depth` parts."""
        for length in range(len(parts), 0, -1):
            tail = parts[-length:]
            if tail in self._rows_by_name:
                return self._rows_by_name[tail]
            if length >= required_depth and tail in self._rows_by_tail:
                return self._rows_by_tail[tail]
        return []


def _split_path(name: str) -> _PathParts:
    name = strip_formula_escape(unicodedata.normalize("NFC", name))  # macOS stores accents decomposed
    parts = _PATH_SEPARATOR_PATTERN.split(name)[-_MAX_PATH_DEPTH:]
    return tuple(part for part in parts if part not in ("", "."))


def _normalize_case(parts: _PathParts) -> _PathParts:
    return tuple(part.casefold() for part in parts)


def _normalize_stem(parts: _PathParts) -> _PathParts:
    """Also remove the image suffix and leading zeros, because a spreadsheet converts the stem 007 to 7."""
    *directories, stem = parts
    if has_image_suffix(stem):
        stem = stem.rpartition(".")[0]
    if stem.isdecimal():
        stem = stem.lstrip("0")
    return _normalize_case((*directories, stem))
