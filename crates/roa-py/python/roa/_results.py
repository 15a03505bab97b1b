"""What a model's methods return."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ._data import Floats
from ._native import Error
from ._place import PathLike


class Trajectory(NamedTuple):
    """A run: the times, and a row of states for each."""

    t: Floats
    x: Floats


@dataclass(frozen=True, eq=False)
class Verification:
    """The outcome of a proof. It is true only if the claim was proved."""

    proved: bool
    reason: str | None
    counterexample: Floats | None
    claim: str
    """What was to be proved: convergence to the equilibrium, or arrival in an inner set."""

    def __bool__(self) -> bool:
        return self.proved


@dataclass(frozen=True)
class Figure:
    """A picture, which a notebook displays."""

    svg: str = field(repr=False)

    def save(self, path: PathLike) -> None:
        """Writes it as SVG."""
        if Path(path).suffix.lower() != ".svg":
            raise Error(f"{path}: a figure is SVG, so its name must end in .svg")
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Tally(NamedTuple):
    """What became of some runs."""

    returned: int
    lost: int
    undecided: int


@dataclass(frozen=True)
class Validation:
    """A region against fresh runs. It is true only if runs from it returned, and none was lost."""

    passed: bool
    inside: Tally
    outside: Tally
    failed: int
    """The experiments that gave no samples, which count nowhere else."""
    failure_bound: float
    """The most, at 95% confidence, of the starts in the region that do not return."""
    path: Path
    """Its `validation.json`."""
    trials: list[dict[str, Any]] = field(repr=False)
    """Each run's `name`, `state`, `inside` and `verdict`."""
    edge: list[dict[str, Any]] = field(repr=False)
    """The same for the runs aimed at the edge, which the tallies and the bound leave out."""
    counterexample: list[float] | None
    """A state of a sampled region that does not return under the model's own equations."""
    text: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Monitor:
    """Generated code."""

    files: list[Path]
    level: float | None
    """What `inside` compares V with, less than the model's by a margin. None without a region."""
    evidence: str
    """What is claimed of the states that it calls inside, as `Model.evidence`."""
