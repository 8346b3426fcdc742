"""A short run of the GUI fuzzer, and shutdown during compilation. The `fuzz` benchmark is the long run."""

import subprocess
import sys
from pathlib import Path

from tests.support.shutdown import measure_shutdown_while_compiling

REPOSITORY_ROOT = Path(__file__).parents[2]
MAX_SHUTDOWN_SECONDS = 3  # it takes about 0.6 s, unless it waits for the compiler


def test_fuzzer_finds_no_fault_in_any_scene_kind():
    command = [sys.executable, "-m", "tests.fuzz", "--actions", "720", "--actions-per-visit", "65"]
    result = subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "histories undone" in result.stdout


def test_application_quits_promptly_while_compiling():
    shutdown_seconds = measure_shutdown_while_compiling("phase-transition")
    assert shutdown_seconds is not None, "no kernel was compiling when the application quit"
    assert shutdown_seconds < MAX_SHUTDOWN_SECONDS
