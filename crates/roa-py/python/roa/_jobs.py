"""`learn`, `certify` and `load`."""

import json
import os
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _data, _native, _simulator, _watch
from ._model import Model
from ._native import Error
from ._place import PathLike, Place
from ._watch import Progress

Problem: TypeAlias = PathLike | Mapping[str, Any]
Method: TypeAlias = Literal["cautious", "paper"]


def learn(
    problem: Problem,
    *,
    data: Any = None,
    failed: Any = None,
    simulator: Callable[..., Any] | None = None,
    executor: Executor | Any = None,
    out: PathLike | None = None,
    method: Method = "cautious",
    seed: int = 0,
    budget: int | None = None,
    risk: float | None = None,
    fresh: bool = False,
    same_system: bool = False,
    progress: Progress = True,
) -> Model:
    """Learns the dynamics and the region of attraction, as `roa learn` does.

    With neither `data` nor `simulator`, the problem's rates drive a built-in noisy simulator.

    Args:
        problem: A path, a name from `examples()`, the text of a problem file, or a dict like one.
        data: Runs to learn from, with no new experiments: a path, a pair `(t, x)`, a data frame,
            an array whose first column is the time, or a list of those.
        failed: Runs that did not return, whatever their samples show, in the same forms. They need
            not be among `data`.
        simulator: A function of `(start, dt, horizon, seed)` that returns one such run, or None
            for an experiment that failed. Its exceptions end the job and are raised here.
        executor: A `concurrent.futures` executor or a Dask client to run the simulator on.
        out: The result folder. A job that it holds is resumed, and no experiment is repeated.
        method: "paper" for the published method, whose region is only an estimate.
        seed: The seed of every random choice.
        budget: The most experiments, in place of the problem's.
        risk: The chance of losing a run that is accepted for faster growth.
        fresh: Move the folder's experiments to `earlier/`, and start again.
        same_system: Go on with the folder's experiments, although the simulator has changed.
        progress: False for quiet, or a function of `(activity, done, total)`.
    """
    if failed is not None and data is None:
        raise Error("failed marks logs, so give data too")
    rig = _simulator.chosen(simulator, executor, data)
    choices = choose(method, budget, risk)
    job, place = begin(problem, out, seed, fresh, same_system)
    with place:
        if data is not None:
            logs = _data.marked(data, failed)
            model = _watch.run(lambda watch: job.learn_from_data(choices, logs, watch), progress)
        else:
            model = _simulator.run(lambda watch: job.learn(choices, rig, watch), rig, progress)
    return finish(model, place, progress)


def certify(
    problem: Problem,
    *,
    out: PathLike | None = None,
    seed: int = 0,
    sampled: bool = False,
    time_limit: float | None = None,
    fresh: bool = False,
    progress: Progress = True,
) -> Model:
    """Finds and proves a region for the problem's equations, as `roa certify` does.

    Args:
        sampled: Return the largest region that sampling supports, even if less can be proved.
        time_limit: The seconds after which the best region so far is the result.

    The other arguments are those of `learn`.
    """
    job, place = begin(problem, out, seed, fresh, False)
    with place:
        model = _watch.run(lambda watch: job.certify(sampled, time_limit, watch), progress)
    result = finish(model, place, progress)
    if result.evidence == "sampled" and not sampled:
        warnings.warn(f"the region is only sampled. {result.summary['reason']}", stacklevel=2)
    return result


def load(path: PathLike) -> Model:
    """The model in a result folder, or in a `model.json` on its own."""
    place = Place(path)
    model = _native.Model.load(place.path)
    if model.is_outdated:
        message = f"the problem.toml in {path} was edited; the model is for the earlier problem"
        warnings.warn(message, stacklevel=2)
    return Model(model, place if place.path.is_dir() else None)


def begin(
    problem: Problem, out: PathLike | None, seed: int, fresh: bool, same_system: bool
) -> tuple[_native.FolderJob, Place]:
    _data.whole(seed, "seed")
    checked, place = _problem(problem), Place(out)
    return _native.FolderJob(checked, place.path, seed, fresh, same_system), place


def choose(
    method: Method, budget: int | None, risk: float | None
) -> tuple[str, int | None, float | None]:
    return method, None if budget is None else _data.whole(budget, "budget"), risk


def finish(model: _native.Model, place: Place, progress: Progress) -> Model:
    _watch.tell(model.messages, progress)
    return Model(model, place)


def _problem(problem: Problem) -> _native.Problem:
    if isinstance(problem, Mapping):
        try:
            text = json.dumps(problem, default=_plain, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise Error(f"problem: {error}") from None
        return _native.Problem.from_json(text)
    if not isinstance(problem, str | os.PathLike):
        raise TypeError(f"problem must be a path, a name, text or a dict, not {problem!r:.60}")
    if isinstance(problem, str) and not os.path.isfile(problem):
        if "\n" in problem or "=" in problem and "[" in problem:
            return _native.Problem.parse(problem)
        if problem == Path(problem).stem:
            return _native.Problem.example(problem)
    return _native.Problem.load(problem)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r:.60} cannot stand in a problem file; equations are text")
