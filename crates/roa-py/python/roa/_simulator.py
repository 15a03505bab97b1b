"""The user's simulator, run on the calling thread or by an executor."""

import functools
import inspect
import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

import numpy as np

from . import _data, _definition, _watch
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

    def values(self) -> list[tuple[str, str]]:
        return _definition.parts(self.function)

    def abandon(self) -> None:
        self._abandoned.set()

    def run(self, start: list[float], dt: float, horizon: float, seed: int) -> _data.Given | None:
        call = self._bind(np.array(start), dt, horizon, seed)
        if self.executor is None:
            run = self._wait(self._hand_over(call))
        else:
            run = self._wait(self._wait(self._hand_over(lambda: self.executor.submit(call))))
        return _data.answer(run, "the simulator's result")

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
