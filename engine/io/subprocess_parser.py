"""Execution of a parser in a subprocess.

Decoding and splitting a large text hold the GIL, which would freeze the window, and some parsers can crash.
The parent pickles the call to the child's standard input, and unpickles the outcome from its standard output.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial

from engine.core.errors import InputError

MIN_SUBPROCESS_BYTES = 2**21  # parsing this much text holds the GIL for about 1.5 display frames

_PICKLE_PROTOCOL = 5  # transfers an array's buffer directly through the pipe, with the GIL released


def parse_without_blocking[Result, *Arguments](
    parse: Callable[[bytes, str, *Arguments], Result], data: bytes, location: str, *arguments: *Arguments
) -> Result:
    """Return `parse(data, location, *arguments)`, computed in a subprocess if it could stall the main thread.

    That applies when `data` is large and the caller is a background thread.
    """
    if len(data) < MIN_SUBPROCESS_BYTES or threading.current_thread() is threading.main_thread():
        return parse(data, location, *arguments)
    crash_message = "the parser process was terminated, possibly because it ran out of memory"
    return parse_in_subprocess(parse, data, location, *arguments, crash_message=crash_message)


def parse_in_subprocess[Result, *Arguments](
    parse: Callable[[bytes, str, *Arguments], Result],
    data: bytes,
    location: str,
    *arguments: *Arguments,
    crash_message: str,
) -> Result:
    """Return `parse(data, location, *arguments)` from a child process, or raise the exception that it raised.

    The function, its arguments and its result must be picklable.

    Raises:
        InputError: With `crash_message`, if the child exits without a result.
    """
    call = partial(parse, data, location, *arguments)
    # multiprocessing would copy the result with the GIL held, and its workers outlive a killed parent.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],  # -P keeps the working directory out of sys.path
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    ) as child:
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            with child.stdin:
                pickle.dump(call, child.stdin, _PICKLE_PROTOCOL)
            outcome: Result | Exception = pickle.load(child.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            raise InputError(f"{location}: {crash_message}") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _run_child() -> None:
    try:
        call = pickle.load(sys.stdin.buffer)
        outcome = call()
    except Exception as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer, _PICKLE_PROTOCOL)


if __name__ == "__main__":
    _run_child()
