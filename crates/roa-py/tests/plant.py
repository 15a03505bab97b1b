"""x' = -x + x^3 in closed form. It returns from (-1, 1)."""

import os
import signal
import time
from pathlib import Path

import numpy as np

BUDGET = 10
PROBLEM = {
    "state": [{"name": "x", "range": [-2, 2], "equilibrium": 0}],
    "experiments": {"budget": BUDGET, "dt": 0.1, "horizon": 6},
}


def exact(start, t):
    with np.errstate(invalid="ignore"):
        return start * np.exp(-t) / np.sqrt(1 - start**2 * (1 - np.exp(-2 * t)))


def simulate(start, dt, horizon, seed):
    t = dt * np.arange(round(horizon / dt) + 1)
    return t, exact(start[0], t) + np.random.default_rng(seed).normal(0, 0.005, len(t))


def die_once(marks, start, dt, horizon, seed):
    """Logs each call under `marks`, and kills its own process in the middle of the second."""
    for turn in range(1000):
        try:
            with open(Path(marks, str(turn)), "x") as mark:
                mark.write(str(seed))
            break
        except FileExistsError:
            continue
    if turn == 1:
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)
    return simulate(start, dt, horizon, seed)
