"""Ends the programs that a simulator started, once the Python process that ran the job has gone.

They are known by a variable that they inherit. This file is also the guard that waits to end them.
"""

import contextlib
import functools
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

# Seconds that a program has to tidy up, and between looks at one.
GRACE = 1.0
POLL = 0.05

_numbers = itertools.count()


@functools.cache
def start(owner: int) -> None:
    """Starts the guard of this process, once. Its id tells it from one that it was forked from."""
    # A bundled application has no interpreter to start.
    if not sys.executable or getattr(sys, "frozen", False):
        return
    guard = subprocess.Popen(
        [sys.executable, "-P", __file__, str(owner), str(_session(owner))],
        env=os.environ | {"PYTHONPATH": str(Path(psutil.__file__).parents[1])},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    # It is meant to outlive this process, so Python must not warn that it is still running.
    guard.returncode = 0


def marking(owner: int) -> contextlib.ExitStack:
    """Programs that start before this is left are for the guard of `owner` to end."""
    name = f"{_prefix(owner)}{next(_numbers)}"
    os.environ[name] = "1"
    # A generator would write to a passing exception, which may be frozen.
    stack = contextlib.ExitStack()
    stack.callback(os.environ.pop, name, None)
    return stack


def stop(programs: list[psutil.Process]) -> None:
    """Asks first, so that a launcher such as `srun` can cancel its job."""
    _each(psutil.Process.terminate, programs)
    deadline = time.monotonic() + GRACE
    while time.monotonic() < deadline and not all(has_gone(each.pid) for each in programs):
        time.sleep(POLL)
    kill(programs)


def kill(programs: list[psutil.Process]) -> None:
    _each(psutil.Process.kill, programs)


def has_gone(process: int) -> bool:
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _each(act: Callable[[psutil.Process], None], programs: list[psutil.Process]) -> None:
    for program in programs:
        with contextlib.suppress(psutil.Error):
            act(program)


def _prefix(owner: int) -> str:
    return f"ROA_GUARD_{owner}_"


def _session(process: int) -> int:
    """A program that leaves its session is a daemon, which is meant to stay."""
    if sys.platform == "win32":
        return 0
    else:
        return os.getsid(process)


def _marked(owner: int, session: int) -> list[psutil.Process]:
    found = []
    for program in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            names = program.environ() if _session(program.pid) == session else {}
            if any(name.startswith(_prefix(owner)) for name in names):
                found.append(program)
    return found


def _main(owner: int, session: int) -> None:
    while not has_gone(owner):
        time.sleep(POLL)
    stop(_marked(owner, session))
    # A script may have gone on to its next program.
    kill(_marked(owner, session))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
