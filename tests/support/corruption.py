"""Corrupts files, and kills a process while it saves. The tests and the `corruption` benchmark share these."""

import io
import random
import re
import subprocess
import sys
import time
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from engine.core.errors import DivergenceError, InputError
from engine.scenes.files import load_scene, save_scene

_REPOSITORY_ROOT = Path(__file__).parents[2]
_ZIP_SIGNATURE = b"PK"
_NUMBER = re.compile(rb"-?\d[\d.]*")
_MAX_SEARCHED_BYTES = 20_000
_NUMBER_REPLACEMENTS = (
    *(b"0", b"-1", b"1", b"2", b"99999999999", b"1e308"),
    *(b"nan", b"inf", b"0.5", b'"x"', b"[]", b"true"),
)
_MAX_INT32_BYTES = b"\xff\xff\xff\x7f"
_ZERO_INT32_BYTES = b"\0\0\0\0"

# Increments every weight and saves, forever. It prints the weight after each completed save.
_SAVE_LOOP_SCRIPT = """
import sys
from pathlib import Path
from engine.scenes.files import load_scene, save_scene

path = Path(sys.argv[1])
scene = load_scene(path)
while True:
    scene.simulation.network.weights[:] += 1
    save_scene(path, scene)
    print(int(scene.simulation.network.weights[0]), flush=True)
"""


def corrupt_bytes(data, seed):
    """Return `data` truncated, with one number replaced, or with up to four bytes overwritten.

    For most seeds a zip file has one member corrupted instead, so that its checksums remain valid.
    """
    rng = random.Random(seed)
    if data.startswith(_ZIP_SIGNATURE) and rng.random() < 0.7:
        return _corrupt_zip_member(data, rng, seed + 1)

    draw = rng.random()
    max_offset = rng.choice((40, 200, len(data)))  # favors the header
    offset = rng.randrange(min(len(data), max_offset))
    if draw < 0.15:
        return data[:offset]
    numbers = list(_NUMBER.finditer(data[:_MAX_SEARCHED_BYTES]))
    if draw < 0.65 and numbers:
        number = rng.choice(numbers)
        return data[: number.start()] + rng.choice(_NUMBER_REPLACEMENTS) + data[number.end() :]
    random_bytes = rng.randbytes(rng.randint(1, 4))
    patch = rng.choice((random_bytes, _MAX_INT32_BYTES, _ZERO_INT32_BYTES))
    return data[:offset] + patch + data[offset + len(patch) :]


def _corrupt_zip_member(data, rng, member_seed):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(output, "w") as target:
        names = source.namelist()
        candidate_names = rng.choice((names[:1], names))  # favors the first member, which holds the metadata
        corrupted_name = rng.choice(candidate_names)
        for name in names:
            content = source.read(name)
            if name == corrupted_name:
                content = corrupt_bytes(content, member_seed)
            target.writestr(name, content)
    return output.getvalue()


def load_and_run_scene(path):
    """Load a scene, and then step, snapshot and archive it. Only an error in loading is propagated as InputError."""
    simulation = load_scene(path).simulation
    with suppress(InputError, DivergenceError):  # a valid file can hold numbers that overflow
        simulation.advance(simulation.min_step)
        simulation.create_snapshot()
        simulation.to_archive()


def kill_while_saving(directory, kill_count):
    """Kill a process that repeatedly saves a scene in `directory`, at `kill_count` random times.

    Returns:
        A Counter of the kills. "whole" counts those that left a consistent file, no older than the last
        completed save. "interrupted" counts those that happened during a write.
    """
    spec_path = directory / "initial.toml"
    archive_path = directory / "scene.spindream"
    spec_path.write_text('[model]\nkind = "lattice"\nsize = [400, 400]\nweights = 1')
    save_scene(archive_path, load_scene(spec_path))

    rng = random.Random(0)
    counts = Counter()
    for _ in range(kill_count):
        last_printed_weight = _run_save_loop(archive_path, kill_delay_seconds=rng.uniform(0, 0.1))
        weights = load_scene(archive_path).simulation.network.weights
        is_consistent = weights.min() == weights.max()
        # The process may have completed one more save than it printed.
        if is_consistent and weights[0] in (last_printed_weight, last_printed_weight + 1):
            counts["whole"] += 1
        for temporary_path in directory.glob(".spindream-*.part"):
            counts["interrupted"] += 1
            temporary_path.unlink()
    return counts


def _run_save_loop(archive_path, kill_delay_seconds):
    """Kill the save loop `kill_delay_seconds` after its first save, and return the last weight that it printed."""
    command = [sys.executable, "-c", _SAVE_LOOP_SCRIPT, archive_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=_REPOSITORY_ROOT) as process:
        output = process.stdout.readline()
        time.sleep(kill_delay_seconds)
        process.kill()
        output += process.stdout.read()
    return int(output.split()[-1])
