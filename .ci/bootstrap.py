"""Sets up a checkout on a machine that has only Python, for `python main.py` and `python tests`."""

import hashlib
import os
import platform
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
IS_WINDOWS = os.name == "nt"
SCRIPTS_DIRECTORY_NAME = "Scripts" if IS_WINDOWS else "bin"
PYTHON = ENVIRONMENT / SCRIPTS_DIRECTORY_NAME / ("python.exe" if IS_WINDOWS else "python")
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
# Wheels only, so that no step needs a compiler.
PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:"]


def launch_application(arguments: list[str], opens_window: bool) -> NoReturn:
    if Path(sys.prefix).resolve() == ENVIRONMENT.resolve():
        (ENVIRONMENT / "installed-app").unlink(missing_ok=True)  # a library is missing from the environment
    install_python_packages("app")
    if opens_window:
        install_system_packages()
    replace_process([str(PYTHON), str(ROOT / "main.py"), *arguments])


def run_tests(arguments: list[str]) -> NoReturn:
    install_python_packages("test")
    install_system_packages(programs={"Xvfb": "xvfb", "xdotool": "xdotool"})
    os.chdir(ROOT)
    # One process for each core, unless the arguments say otherwise: `-n 0` runs them in one.
    parallel_options = ["-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]
    replace_process([str(PYTHON), "-m", "pytest", *parallel_options, *arguments])


def install_python_packages(purpose: str) -> None:
    """Install the locked libraries for `purpose`, "app" or "test", unless the stamp file shows them current."""
    lock_path = ROOT / "requirements.lock"
    stamp_path = ENVIRONMENT / f"installed-{purpose}"
    inputs = [lock_path.read_bytes(), (ROOT / "pyproject.toml").read_bytes(), PYTHON_VERSION.encode()]
    expected_stamp = hashlib.sha256(b"".join([*inputs, bytes(ROOT)])).hexdigest()
    if PYTHON.exists() and stamp_path.exists() and stamp_path.read_text() == expected_stamp:
        return
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        sys.exit(
            f"Spindream needs arm64 Python on a Mac: Numba has no Intel build for Python {PYTHON_VERSION}."
        )
    if not os.access(ENVIRONMENT if ENVIRONMENT.exists() else ROOT, os.W_OK):
        sys.exit(f"{ROOT} is read-only and lacks its libraries. Run this once as its owner, or from a copy.")
    log(f"Installing Spindream's libraries into {ENVIRONMENT}. This happens once, and takes a minute or two.")
    if not is_environment_usable():
        create_environment()
    project = ".[test]" if purpose == "test" else "."
    run_step(
        [PYTHON, *PIP_INSTALL, "--constraint", lock_path.name, "--editable", project],
        "The libraries could not be installed; pip's message is above.",
    )
    for installed_purpose in {purpose, "app"}:
        (ENVIRONMENT / f"installed-{installed_purpose}").write_text(expected_stamp)


def is_environment_usable() -> bool:
    """Whether `.venv` has pip and runs the version in `.python-version`."""
    if not PYTHON.exists():
        return False
    result = subprocess.run([PYTHON, "-m", "pip", "--version"], capture_output=True)
    return f"(python {PYTHON_VERSION})".encode() in result.stdout


def create_environment() -> None:
    """Create `.venv` with the version in `.python-version`, which uv finds or downloads if this is another."""
    if platform.python_version().startswith(f"{PYTHON_VERSION}."):
        run_venv(ENVIRONMENT)
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        uv = shutil.which("uv") or install_uv(Path(temporary_directory))
        run_step(
            [uv, "venv", "--quiet", "--clear", "--no-project", "--python", PYTHON_VERSION, ENVIRONMENT],
            f"Python {PYTHON_VERSION} could not be found or downloaded. Install it, then run this again.",
        )
    run_step([PYTHON, "-m", "ensurepip"], describe_missing_venv(PYTHON_VERSION))


def install_uv(directory: Path) -> Path:
    run_venv(directory)
    python = directory / PYTHON.relative_to(ENVIRONMENT)
    run_step([python, *PIP_INSTALL, "uv"], "uv could not be installed; pip's message is above.")
    return python.with_stem("uv")


def run_venv(directory: Path) -> None:
    running_version = "{}.{}".format(*sys.version_info)
    run_step([sys.executable, "-m", "venv", "--clear", directory], describe_missing_venv(running_version))


def describe_missing_venv(version: str) -> str:
    return (
        f"Python cannot create an environment. On Debian or Ubuntu: sudo apt-get install python{version}-venv"
    )


def run_step(command: list[str | Path], error_message: str) -> None:
    # Standard output is reserved for the command's report.
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(error_message)


def install_system_packages(programs: dict[str, str] | None = None) -> None:
    """Install Qt's system libraries and the Debian package of each of `programs` that is missing.

    If this fails or is declined, the window or the tests print the command to run.
    """
    libraries = runpy.run_path(str(ROOT / "gui" / "system_libraries.py"))
    missing = libraries["find_missing_libraries"]()
    command = libraries["build_install_command"](missing) if sys.platform == "linux" else []
    on_debian = command[:1] == ["apt-get"]
    extras = [
        package for program, package in (programs or {}).items() if on_debian and not shutil.which(program)
    ]
    if not command or not (missing or extras):
        return
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]
    if sudo and not shutil.which("sudo"):
        return
    if on_debian and not Path("/usr/share/fonts").exists():
        extras.append("fonts-dejavu-core")
    command += extras
    log(f"Qt needs some system packages: {' '.join(sudo + command)}")
    if sudo and sys.stdin.isatty() and not confirm("Run this command as root?"):
        return
    if on_debian:
        subprocess.call([*sudo, "apt-get", "update", "-qq"], stdout=sys.stderr)
    subprocess.call(sudo + command, stdout=sys.stderr, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


def confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def replace_process(command: list[str]) -> NoReturn:
    if not IS_WINDOWS:
        os.execv(command[0], command)
    # On Windows exec returns the console too early. The child receives Ctrl-C as well, and a KeyboardInterrupt
    # here would kill it while it saves its checkpoint.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
