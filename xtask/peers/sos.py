"""The sum-of-squares rival on Van der Pol: a degree-6 V-s iteration on Drake and Clarabel.

Reads {"gamma": ...} and prints {"V": text, "seconds": ...}, where the region is V <= 1.
Each round's target shape is the last round's V.
"""

import json
import logging
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pydrake.solvers import ClarabelSolver, MathematicalProgram
from pydrake.symbolic import MakeVectorContinuousVariable, MonomialBasis, Polynomial, Variables
from scipy.linalg import solve_continuous_lyapunov

ROUNDS = 40
BISECTIONS = 9
STATE = MakeVectorContinuousVariable(2, "x")
VARIABLES = Variables(STATE)
FLOOR = Polynomial(1e-6 * STATE.dot(STATE))


def program() -> Any:
    """An empty program in the two states."""
    empty = MathematicalProgram()
    empty.AddIndeterminates(STATE)
    return empty


def vanishing_sos(problem: Any, degree: int) -> Any:
    """A new sum of squares that is zero at the origin."""
    basis = [term for term in MonomialBasis(VARIABLES, degree // 2) if term.total_degree() > 0]
    return problem.NewSosPolynomial(np.array(basis))[0]


def solve(problem: Any, unknown: Any) -> Any:
    """The value of `unknown`, or None if the program is infeasible."""
    result = ClarabelSolver().Solve(problem)
    return result.GetSolution(unknown) if result.is_success() else None


def largest(attempt: Callable[[float], Any], low: float, high: float) -> tuple[float, Any]:
    """The largest feasible value that bisection finds, with its multiplier."""
    best = None
    for _ in range(BISECTIONS):
        found = attempt(0.5 * (low + high))
        if found is None:
            high = 0.5 * (low + high)
        else:
            low, best = 0.5 * (low + high), found
    return low, best


class Iteration:
    """The three steps of a round."""

    def __init__(self, gamma: float) -> None:
        x, y = STATE
        self.field = [Polynomial(-y), Polynomial(x + gamma * (x * x - 1) * y)]

    def falls(self, problem: Any, value: Any, multiplier: Any, level: float) -> None:
        """Requires `value` to fall wherever it is at most `level`."""
        rate = sum(
            value.Differentiate(state) * part for state, part in zip(STATE, self.field, strict=True)
        )
        problem.AddSosConstraint(-rate - FLOOR + multiplier * (value - level))

    def level(self, value: Any, low: float, high: float) -> tuple[float, Any]:
        """The largest level of `value` on which it falls."""

        def attempt(level: float) -> Any:
            problem = program()
            multiplier = vanishing_sos(problem, 6 if value.TotalDegree() == 2 else 4)
            self.falls(problem, value, multiplier, level)
            return solve(problem, multiplier)

        return largest(attempt, low, high)

    def reshape(self, shape: Any, multiplier: Any) -> Any:
        """A V in the middle of those whose unit level set falls and holds that of `shape`."""
        problem = program()
        value = vanishing_sos(problem, 6) + FLOOR
        holding = problem.NewSosPolynomial(VARIABLES, 4 if shape.TotalDegree() == 2 else 2)[0]
        self.falls(problem, value, multiplier, 1.0)
        problem.AddSosConstraint(1.0 - value - holding * (0.999 - shape))
        return solve(problem, value)


def main() -> None:
    """Runs the iteration until it stalls."""
    gamma = json.load(sys.stdin)["gamma"]
    logging.getLogger("drake").setLevel(logging.ERROR)
    clock = time.perf_counter()
    iteration = Iteration(gamma)
    matrix = solve_continuous_lyapunov(np.array([[0.0, 1.0], [-1.0, -gamma]]), -np.eye(2))
    best = Polynomial(STATE.dot(matrix @ STATE))
    level, multiplier = iteration.level(best, 0.0, 4.0)
    best = best * (1.0 / level)
    for _ in range(ROUNDS):
        value = iteration.reshape(best, multiplier)
        if value is None:
            break
        value = value.RemoveTermsWithSmallCoefficients(1e-12)
        level, multiplier = iteration.level(value, 0.99, 1.25)
        if multiplier is None:
            break
        best = value * (1.0 / level)
    terms = (
        f"({weight.Evaluate()!r})*x^{term.degree(STATE[0])}*y^{term.degree(STATE[1])}"
        for term, weight in best.monomial_to_coefficient_map().items()
    )
    json.dump({"V": " + ".join(terms), "seconds": time.perf_counter() - clock}, sys.stdout)


if __name__ == "__main__":
    main()
