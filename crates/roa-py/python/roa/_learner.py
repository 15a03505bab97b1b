"""The ask-and-tell loop."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _data, _jobs, _watch
from ._data import Floats
from ._jobs import Method, Problem
from ._model import Model
from ._place import PathLike
from ._watch import Progress


@dataclass(frozen=True, eq=False)
class Experiment:
    """A run that the learner asks for."""

    number: int
    start: Floats
    dt: float
    horizon: float
    seed: int
    risk: float | None
    """The chance that it does not return, by the model's own account, once there is a model."""


class Learner:
    """`learn`, with the experiments left to you. The arguments are those of `learn`.

    With `out`, every answer is stored as it is told, and a new learner goes on from there.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        out: PathLike | None = None,
        method: Method = "cautious",
        seed: int = 0,
        budget: int | None = None,
        risk: float | None = None,
        fresh: bool = False,
        same_system: bool = False,
        progress: Progress = True,
    ) -> None:
        choices = _jobs.choose(method, budget, risk)
        job, self._place = _jobs.begin(problem, out, seed, fresh, same_system)
        self._progress = progress
        self._campaign = _watch.run(lambda watch: job.campaign(choices, watch), progress)

    @property
    def folder(self) -> Path:
        """Where the runs are. Without `out`, it goes when the learner and its models do."""
        return self._place.path

    def ask(self) -> list[Experiment]:
        """The experiments to run next, in any order. It is empty when no more are wanted.

        They stay the same until they are told.
        """
        requests = _watch.run(self._campaign.ask, self._progress)
        return [Experiment(each[0], np.array(each[1]), *each[2:]) for each in requests]

    def tell(self, experiment: Experiment, run: Any) -> None:
        """Stores an experiment's run, in any form that a simulator returns. None is a failure."""
        request = experiment.number, experiment.seed
        given = _data.answer(run, f"the run of experiment {experiment.number}")
        _watch.run(lambda watch: self._campaign.tell(request, given, watch), self._progress)

    def add(self, data: Any = None, *, failed: Any = None) -> Model:
        """Takes logs as `roa add` does: each stands for the nearest open experiment, if any.

        The runs in `failed` did not return, whatever they show. They may be stored already.
        """
        logs = _data.marked(data, failed)
        model = _watch.run(lambda watch: self._campaign.add(logs, watch), self._progress)
        return _jobs.finish(model, self._place, self._progress)

    def model(self) -> Model:
        """The model that the runs so far support. More can be asked and told afterwards."""
        model = _watch.run(self._campaign.conclude, self._progress)
        return _jobs.finish(model, self._place, self._progress)
