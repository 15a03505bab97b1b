"""The model that every job returns."""

import json
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _data, _native, _simulator, _watch
from ._data import Floats
from ._native import Error
from ._place import PathLike, Place
from ._results import Figure, Monitor, Tally, Trajectory, Validation, Verification
from ._watch import Progress


class Model:
    """Dynamics, and a region of attraction {V <= level} within the ranges, in your units.

    Points are anything whose last axis holds the states, in order. A data frame or a dict is
    matched by name. With one state, that axis may be left out.
    """

    def __init__(self, model: _native.Model, place: Place | None = None) -> None:
        self._model, self._place = model, place
        self._dimension = len(model.names)

    @property
    def states(self) -> tuple[str, ...]:
        """The states' names, in order."""
        return tuple(self._model.names)

    @property
    def input_names(self) -> tuple[str, ...]:
        """The control inputs' names, in order. Most systems have none."""
        return tuple(self._model.input_names)

    @property
    def evidence(self) -> str:
        """What is claimed: "proved", "proved-for-model", "sampled", "estimated" or "none"."""
        return self._model.evidence

    @property
    def level(self) -> float:
        """The c of the region {V <= c}."""
        return self._model.level

    @property
    def target_level(self) -> float | None:
        """The level of the inner set at which the claim ends, if not at the equilibrium."""
        return self._model.target_level

    @property
    def equilibrium(self) -> Floats:
        """The state that the region returns to."""
        return np.array(self._model.equilibrium)

    @property
    def summary(self) -> dict[str, Any]:
        """The contents of `summary.json`. It is empty for a `model.json` on its own."""
        return dict(json.loads(self._model.summary))

    @property
    def coverage(self) -> float | None:
        """The estimated share of the model's returning states that the region holds, if known."""
        share: float | None = self.summary.get("coverage")
        return share

    @property
    def folder(self) -> Path | None:
        """The result folder, with `report.html`. Without `out`, it goes when the model does."""
        return self._place.path if self._place else None

    def V(self, points: Any) -> Any:
        """The Lyapunov function: a number for one point, and an array for a batch."""
        states, shape = self._points(points)
        values = self._model.values(states)
        return values.reshape(shape) if shape else values.item()

    def contains(self, points: Any) -> Any:
        """Whether each point is in the region. NaN, and points outside the ranges, are not."""
        states, shape = self._points(points)
        inside = self._model.contains(states)
        return inside.reshape(shape) if shape else inside.item()

    def field(self, points: Any) -> Floats:
        """The rates at each point, in the points' shape: learned, given or closed-loop."""
        states, _ = self._points(points)
        return self._model.rates(states).reshape(states.shape)

    def inputs(self, points: Any) -> Floats:
        """What the controller gives at each point, with the inputs along the last axis."""
        states, shape = self._points(points)
        return self._model.inputs(states).reshape(*shape, len(self._model.input_names))

    def predict(
        self, start: Any, dt: float | None = None, horizon: float | None = None
    ) -> Trajectory:
        """The run from one point, sampled every `dt`. If it blows up, it ends with a warning.

        Times that are not given are those of the problem's experiments, or else suit the model.
        """
        state, shape = self._points(start)
        if state.size != self._dimension:
            raise Error(f"start must be one point, not a batch of the shape {shape}")
        times, states, following, ending = self._model.predict(state.ravel().tolist(), dt, horizon)
        span = f"between t = {times[-1]:.14g} and t = {following:.14g}"
        if ending == "stalled":
            raise Error(f"the solver gave up {span}: the equations chatter, or swing too often")
        if ending == "diverged":
            warnings.warn(f"the prediction blows up {span}", RuntimeWarning, 2)
        return Trajectory(times, states.reshape(-1, self._dimension))

    def verify(self, *, progress: Progress = True) -> Verification:
        """Proves the claim again from the model alone, as `roa verify` does."""
        reason, state = _watch.run(self._model.verify, progress)
        failure = None if state is None else np.array(state)
        return Verification(reason is None, reason, failure, self._model.claim)

    def validate(
        self,
        *,
        runs: int = 100,
        outside: int = 0,
        edge: int | None = None,
        seed: int = 0,
        data: Any = None,
        failed: Any = None,
        simulator: Callable[..., Any] | None = None,
        executor: Executor | Any = None,
        progress: Progress = True,
    ) -> Validation:
        """Tests the region on runs that played no part in finding it, as `roa validate` does.

        Args:
            runs: The fresh runs from inside the region.
            outside: The fresh runs from outside it, many of which will be lost.
            edge: The further runs aimed at the weakest places of the region's edge. By default the
                built-in simulator gets a few dozen, and yours, which may drive a rig, gets none.
            data: The path of a held-out log or a folder of them, or a list of paths.
            failed: The same for runs that did not return, whatever their samples show.

        The other arguments are those of `learn`.
        """
        if failed is not None and data is None:
            raise Error("failed marks logs, so give data too")
        rig = _simulator.chosen(simulator, executor, data)
        if data is None:
            trials = (
                _data.whole(runs, "runs"),
                _data.whole(outside, "outside"),
                None if edge is None else _data.whole(edge, "edge"),
                _data.whole(seed, "seed"),
            )
            report = _simulator.run(
                lambda watch: self._model.validate(trials, rig, watch), rig, progress
            )
        else:
            logs = _data.paths(data), [] if failed is None else _data.paths(failed, "failed")
            report = _watch.run(lambda watch: self._model.validate_logs(*logs, watch), progress)
        passed, stored, path, text, messages = report
        _watch.tell(messages, progress)
        parts = json.loads(stored)
        parts |= {row: Tally(**parts[row]) for row in ("inside", "outside")}
        return Validation(passed=passed, path=path, text=text, **parts)

    def export(
        self,
        out: PathLike,
        *,
        language: Literal["c", "rust"] = "c",
        precision: Literal["double", "single"] = "double",
        name: str = "roa_monitor",
        progress: Progress = True,
    ) -> Monitor:
        """Writes a safety monitor into the folder `out`, as `roa export` does.

        `name` is the stem of the files' names, and the prefix of the C functions.
        """
        # From a copy, since a model may have no folder, or one that holds a later result.
        with tempfile.TemporaryDirectory(prefix="roa-") as folder:
            path, settings = Path(folder, "model.json"), (language, precision, name)
            self._model.save_model(path)
            files, level, notes = _watch.run(
                lambda watch: _native.export(path, out, settings, watch), progress
            )
        _watch.tell(notes, progress)
        return Monitor(files, level, self.evidence)

    def plot(self, x: str | int = 0, y: str | int | None = None, *, runs: bool = True) -> Figure:
        """The region with the runs over it, in the plane of two states, by name or index.

        The other states are at the equilibrium.
        """
        across = self._index(x)
        up = int(across == 0) if y is None else self._index(y)
        if across == up:
            raise Error(f"a plane needs two states, and both are {self.states[up]!r}")
        return Figure(self._model.figure((across, up), runs))

    def save(self, path: PathLike, *, progress: Progress = True) -> None:
        """Writes the whole result folder, or the model alone if the name ends in `.json`.

        A result that the folder holds already moves to `earlier/` within it.
        """
        if Path(path).suffix.lower() == ".json":
            self._model.save_model(path)
        else:
            messages = _watch.run(lambda watch: self._model.save_folder(path, watch), progress)
            _watch.tell(messages, progress)

    def __repr__(self) -> str:
        states = ", ".join(self.states)
        return f"<roa.Model of {states}: V <= {self.level:.6g}, evidence {self.evidence}>"

    def __str__(self) -> str:
        return self._model.answer() or repr(self)

    def _repr_svg_(self) -> str:
        return self.plot().svg

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._model.to_json(), self._model.summary, self._model.problem)

    def _index(self, state: str | int) -> int:
        if state in self.states:
            return self.states.index(state)
        if state in range(self._dimension):
            return int(state)
        raise Error(f"there is no state {state!r}; they are {', '.join(self.states)}")

    def _points(self, points: Any) -> tuple[Floats, tuple[int, ...]]:
        """The states, and the shape of the batch."""
        if not isinstance(points, list | tuple) and (named := self._by_name(points)) is not None:
            return named, named.shape[:-1]
        states = _data.floats(points, "points")
        if states.shape[-1:] == (self._dimension,):
            return states, states.shape[:-1]
        if self._dimension == 1:
            return states, states.shape
        if states.shape == (0,):
            return states.reshape(0, self._dimension), (0,)
        names = ", ".join(self.states)
        raise Error(f"points have the shape {states.shape}, and their last axis must hold {names}")

    def _by_name(self, points: Any) -> Floats | None:
        if (found := _data.points(points)) is None:
            return None
        table, shape = found
        states, notes = self._model.points(table)
        for note in notes:
            warnings.warn(note, stacklevel=4)
        return states.reshape(*shape, self._dimension)


def _restore(model: str, summary: str, problem: str | None = None) -> Model:
    return Model(_native.Model.from_json(model, summary, problem))
