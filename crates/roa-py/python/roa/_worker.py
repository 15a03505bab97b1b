"""One experiment in a process pool's worker, which ends at its time limit or when roa has gone."""

import faulthandler
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from . import _guard
from ._guard import GRACE, POLL, has_gone

# On Windows no other signal wakes a thread that sleeps.
if sys.platform == "win32":
    INTERRUPT = signal.SIGINT
else:
    INTERRUPT = signal.SIGUSR2


class TimedOut(BaseException):
    """Raised in the simulator, past its `except Exception`, and then in roa."""


def supervise(call: Callable[[], Any], owner: int, limit: tuple[float, Path] | None) -> Any:
    """The result of `call`, for the process `owner`.

    `limit` has the seconds allowed. If the call is deaf to them, the worker writes its traceback
    to the file in `limit` and exits.
    """
    if has_gone(owner):
        os._exit(1)
    deadline = time.monotonic() + (limit[0] if limit else math.inf)
    returned, stopping = threading.Event(), threading.Event()

    def interrupt(*_: object) -> None:
        if not returned.is_set():
            raise TimedOut

    def watch() -> None:
        while time.monotonic() < deadline and not has_gone(owner):
            if returned.wait(POLL):
                return
        stopping.set()
        _stop(returned)
        if has_gone(owner):
            os._exit(1)

    watcher = threading.Thread(target=watch, daemon=True)
    earlier = signal.signal(INTERRUPT, interrupt)
    with _guard.marking(owner) as stack:
        if limit:
            # The last resort, which works even while compiled code holds the GIL.
            trace = stack.enter_context(limit[1].open("w"))
            faulthandler.dump_traceback_later(limit[0] + 3 * GRACE, exit=True, file=trace)
            stack.callback(faulthandler.cancel_dump_traceback_later)
        try:
            # The one interrupt may come at any line of this block, but not after it.
            try:
                watcher.start()
                result = call()
            finally:
                returned.set()
        except BaseException:
            if not stopping.is_set():
                raise
        finally:
            returned.set()
            watcher.join()
            signal.signal(INTERRUPT, earlier or signal.SIG_DFL)
    # A run that was cut short would pass for one that was lost.
    if stopping.is_set():
        raise TimedOut
    return result


def _stop(returned: threading.Event) -> None:
    """Ends the worker's programs, and then the simulator."""
    # They go first: at an exception `subprocess.run` kills its program without asking.
    _guard.stop(psutil.Process().children(recursive=True))
    if sys.platform == "win32":
        signal.raise_signal(INTERRUPT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, INTERRUPT)
    returned.wait(GRACE)
    # It may have gone on to another program when the first ended.
    _guard.kill(psutil.Process().children(recursive=True))
