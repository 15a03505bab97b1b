"""Running a job on another thread, while this one shows progress and hears Ctrl-C."""

import contextlib
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeAlias, TypeVar

from ._native import Watch

T = TypeVar("T")
Progress: TypeAlias = bool | Callable[[str, int, int], object]
Tasks: TypeAlias = "queue.SimpleQueue[Callable[[], None] | None]"

# Seconds: how often progress is looked at, and the least time between its lines in a log file.
POLL = 0.1
LOG_INTERVAL = 2.0


def tell(messages: Iterable[str], progress: Progress) -> None:
    """Writes to standard error, unless quiet was asked for."""
    if progress and sys.stderr is not None:
        for message in messages:
            print(message, file=sys.stderr, flush=True)


class Bar:
    """One line that is redrawn in a terminal or a notebook, and occasional lines elsewhere."""

    def __init__(self) -> None:
        self.live = "ipykernel" in sys.modules or sys.stderr.isatty()
        self.shown = time.monotonic()
        self.width = 0

    def __call__(self, activity: str, done: int, total: int) -> None:
        line = f"{done}/{total} {activity}" if total else activity
        if self.live:
            if total:
                line = f"[{'=' * min(20 * done // total, 20):20}] {line}"
            self.draw(line[:79])
        elif time.monotonic() - self.shown >= LOG_INTERVAL:
            self.shown = time.monotonic()
            tell([line], True)

    def draw(self, line: str) -> None:
        if line or self.width:
            print(f"\r{line:{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self.width = len(line)


def run(
    job: Callable[[Watch], T],
    progress: Progress,
    tasks: "Tasks | None" = None,
    abandon: Callable[[], None] = lambda: None,
) -> T:
    """The job's result. Meanwhile, this thread does whatever is put in `tasks`.

    An exception here, as from Ctrl-C, cancels the job and calls `abandon`. It is raised once the
    job has stored what it has.
    """
    watch, inbox = Watch(), tasks or queue.SimpleQueue()
    result: Future[T] = Future()
    bar = Bar() if progress and not callable(progress) and sys.stderr is not None else None
    show = progress if callable(progress) else bar

    def work() -> None:
        try:
            result.set_result(job(watch))
        except BaseException as error:
            result.set_exception(error)
        inbox.put(None)

    worker = threading.Thread(target=work, name="roa", daemon=True)
    try:
        worker.start()
        while not result.done():
            task = None
            with contextlib.suppress(queue.Empty):
                task = inbox.get(timeout=POLL)
            if show and (latest := watch.take()):
                show(*latest)
            if task:
                task()
    except BaseException:
        watch.cancel()
        abandon()
        if bar:
            bar.draw("")
            tell(["Stopping with the best result so far. Interrupt again not to wait."], True)
        while worker.is_alive():
            worker.join(POLL)
        raise
    if bar:
        bar.draw("")
    return result.result()
