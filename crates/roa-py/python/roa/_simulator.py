"""The user's simulator, run on the calling thread or by an executor."""

import contextlib
import functools
import inspect
import os
import queue
import tempfile
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import _data, _definition, _guard, _watch, _worker
from ._native import Error, Watch
from ._watch import POLL, Progress, Tasks

T = TypeVar("T")

# Each experiment under way has a thread that waits for it. No stage comes near this many.
MAX_JOBS = 1024


class Simulator:
    """What the compiled part calls, from threads of its own, for each experiment."""

    def __init__(self, function: Callable[..., Any], executor: Any) -> None:
        if not callable(function):
            raise TypeError(f"simulator must be a function, not this {type(function).__name__}")
        # A Dask client's own futures are not those of concurrent.futures.
        if hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        if executor is not None and not hasattr(executor, "submit"):
            raise TypeError(f"executor must be a concurrent.futures executor, not {executor!r}")
        self.function, self.executor = function, executor
        self.name = _definition.name(function)
        self.jobs = 1 if executor is None else MAX_JOBS
        self.tasks: Tasks = queue.SimpleQueue()
        self._bind = _binder(function)
        self._abandoned = threading.Event()
        self._timeout: float | None = None

    def limit(self, seconds: float) -> None:
        """Takes the problem's `timeout`, before any experiment."""
        if self.executor is None:
            warnings.warn(
                "the problem's `timeout` does not hold for a simulator on your own thread; "
                "give executor=ProcessPoolExecutor(1) for that",
                stacklevel=1,
            )
        elif isinstance(self.executor, ProcessPoolExecutor):
            self._timeout = seconds
        else:
            raise Error(
                f"the problem's `timeout` cannot hold on a {type(self.executor).__name__}, which "
                "cannot stop a run. Use a ProcessPoolExecutor, or remove `timeout` and let the "
                "simulator return None when it has taken too long"
            )

    def values(self) -> list[tuple[str, str]]:
        return _definition.parts(self.function)

    def abandon(self) -> None:
        self._abandoned.set()

    def run(self, start: list[float], dt: float, horizon: float, seed: int) -> _data.Given | str:
        """The run, or why the experiment failed."""
        call = self._bind(np.array(start), dt, horizon, seed)
        try:
            if self.executor is None:
                run = self._wait(self._hand_over(call))
            elif isinstance(self.executor, ProcessPoolExecutor):
                run = self._supervise(call)
            else:
                run = self._submit(call)
        except _worker.TimedOut as error:
            cause = f"the simulator was stopped at the time limit of {self._timeout:g} s\n{error}"
            return cause.strip()
        given = _data.answer(run, "the simulator's result")
        return "the simulator returned None" if given is None else given

    def _supervise(self, call: Callable[[], Any]) -> Any:
        supervised = functools.partial(_worker.supervise, call, os.getpid())
        if self._timeout is None:
            return self._submit(functools.partial(supervised, None))
        with tempfile.TemporaryDirectory(prefix="roa-", ignore_cleanup_errors=True) as folder:
            trace = Path(folder, "trace")
            trace.touch()
            try:
                return self._submit(functools.partial(supervised, (self._timeout, trace)))
            except BrokenExecutor:
                # The run that cost the pool its worker is a failure, so that it is not tried again.
                if text := trace.read_text(errors="replace"):
                    raise _worker.TimedOut(text) from None
                raise

    def _submit(self, call: Callable[[], Any]) -> Any:
        return self._wait(self._wait(self._hand_over(lambda: self.executor.submit(call))))

    def _hand_over(self, call: Callable[[], Any]) -> Future[Any]:
        """Calls it on the user's thread, which engines and drivers are often tied to."""
        future: Future[Any] = Future()

        def task() -> None:
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)

        self.tasks.put(task)
        return future

    def _wait(self, future: Future[Any]) -> Any:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(POLL):
            if self._abandoned.is_set():
                future.cancel()
                raise CancelledError
        return future.result()


def chosen(function: Callable[..., Any] | None, executor: Any, data: Any) -> Simulator | None:
    """The user's simulator, if the runs are to come from one."""
    if data is not None and function is not None:
        raise Error("give data= or simulator=, not both")
    if executor is not None and function is None:
        raise Error("executor= runs a simulator, and none is given")
    return None if function is None else Simulator(function, executor)


def run(job: Callable[[Watch], T], simulator: Simulator | None, progress: Progress) -> T:
    """The result of a job that may call `simulator`."""
    if simulator is None:
        return _watch.run(job, progress)
    _guard.start(os.getpid())
    # A pool's workers mark their own programs, and end themselves once the simulator has tidied up.
    is_pool = isinstance(simulator.executor, ProcessPoolExecutor)
    with contextlib.nullcontext() if is_pool else _guard.marking(os.getpid()):
        return _watch.run(job, progress, simulator.tasks, simulator.abandon)


def _binder(function: Callable[..., Any]) -> Callable[..., Callable[[], Any]]:
    """Makes calls that a worker can run without roa. An optional fourth parameter is no seed."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        return functools.partial(functools.partial, function)

    def takes(*arguments: int, **keywords: int) -> bool:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError:
            return False
        return True

    if takes(0, 0, 0, seed=0):
        return lambda *request: functools.partial(function, *request[:3], seed=request[3])
    if takes(0, 0, 0):
        return lambda *request: functools.partial(function, *request[:3])
    if takes(0, 0, 0, 0):
        return functools.partial(functools.partial, function)
    raise Error(f"the simulator must take (start, dt, horizon, seed), and takes {signature}")
