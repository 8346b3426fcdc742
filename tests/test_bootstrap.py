"""Set-up of a checkout: the version check, the environment and the system packages."""

import ast
import importlib.util
import io
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
ENTRY_POINTS = ["main.py", "tests/__main__.py"]


@pytest.fixture
def bootstrap():
    spec = importlib.util.spec_from_file_location("bootstrap", ROOT / ".ci" / "bootstrap.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def commands(monkeypatch):
    """The commands passed to `subprocess.call`, none of which is run."""
    recorded = []
    monkeypatch.setattr(subprocess, "call", lambda command, **_: recorded.append([*map(str, command)]) or 0)
    return recorded


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_older_python_gets_one_sentence(entry_point):
    ast.parse((ROOT / entry_point).read_text(), feature_version=(3, 6))
    script = f"import runpy, sys; sys.version_info = (3, 13, 0); runpy.run_path({entry_point!r})"
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert result.stderr == "Spindream needs Python 3.14 or newer, and this is 3.13.\n"
    assert result.returncode == 1


def test_python_without_libraries_reaches_bootstrap(tmp_path):
    (tmp_path / ".ci").mkdir()
    stub = "def launch_application(*arguments):\n    raise SystemExit(repr(arguments))\n"
    (tmp_path / ".ci" / "bootstrap.py").write_text(stub)
    shutil.copy(ROOT / "main.py", tmp_path)
    command = [sys.executable, "-S", tmp_path / "main.py", "presets"]
    result = subprocess.run(command, capture_output=True, text=True, env={"PYTHONPATH": ROOT})
    assert result.stderr == "(['presets'], False)\n"


def test_newer_python_gets_pinned_version_from_uv(bootstrap, commands, monkeypatch):
    monkeypatch.setattr(bootstrap.platform, "python_version", lambda: "3.15.1")
    monkeypatch.setattr(shutil, "which", lambda program: None)
    bootstrap.create_environment()
    _, install_uv, create_environment, _ = commands
    assert install_uv[-3:] == ["--only-binary", ":all:", "uv"]
    assert create_environment[-3:] == ["--python", "3.14", str(ROOT / ".venv")]


def test_intel_mac_is_refused_before_installing(bootstrap, commands, monkeypatch, tmp_path):
    monkeypatch.setattr(bootstrap, "PYTHON", tmp_path / "absent")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(bootstrap.platform, "machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match="Numba has no Intel build"):
        bootstrap.install_python_packages("app")
    assert commands == []


@pytest.mark.skipif(sys.platform != "linux", reason="system packages are installed on Linux only")
@pytest.mark.parametrize(("answer", "expected_count"), [("y\n", 2), ("n\n", 0), ("\n", 0), ("", 0)])
def test_sudo_runs_only_after_confirmation(bootstrap, commands, monkeypatch, answer, expected_count):
    terminal = io.StringIO(answer)
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(shutil, "which", lambda program: program in ("sudo", "apt-get"))
    bootstrap.install_system_packages({"Xvfb": "xvfb"})
    assert [command[0] for command in commands] == ["sudo"] * expected_count


def test_windows_parent_waits_for_child_after_ctrl_c(bootstrap, monkeypatch):
    def run_child(command):
        signal.raise_signal(signal.SIGINT)
        return 130

    monkeypatch.setattr(bootstrap, "IS_WINDOWS", True)
    monkeypatch.setattr(subprocess, "call", run_child)
    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(SystemExit, match="130"):
            bootstrap.replace_process(["python"])
    finally:
        signal.signal(signal.SIGINT, original_handler)


def test_lock_file_has_no_download_address():
    assert not re.search(r"://|--index|--find-links", (ROOT / "requirements.lock").read_text())
