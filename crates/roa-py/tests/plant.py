"""x' = -x + x^3 in closed form. It returns from (-1, 1)."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

BUDGET = 10
PROBLEM = {
    "state": [{"name": "x", "range": [-2, 2], "equilibrium": 0}],
    "experiments": {"budget": BUDGET, "dt": 0.1, "horizon": 6},
}
DEAF = """
import os, pathlib, signal, time
signal.signal(signal.SIGTERM, lambda *_: pathlib.Path("asked").touch())
pathlib.Path("draft").write_text(str(os.getpid()))
os.rename("draft", "helper.pid")
time.sleep(90)
"""


def exact(start, t):
    with np.errstate(invalid="ignore"):
        return start * np.exp(-t) / np.sqrt(1 - start**2 * (1 - np.exp(-2 * t)))


def simulate(start, dt, horizon, seed):
    t = dt * np.arange(round(horizon / dt) + 1)
    return t, exact(start[0], t) + np.random.default_rng(seed).normal(0, 0.005, len(t))


def take_turn(marks, seed):
    """Logs a call under `marks`, and gives its number."""
    for turn in range(1000):
        try:
            with open(Path(marks, str(turn)), "x") as mark:
                mark.write(str(seed))
            return turn
        except FileExistsError:
            continue


def hang_once(marks, how, start, dt, horizon, seed):
    """Hangs in its second call: asleep, in a program whose child is deaf, or holding the GIL.

    Told to leave, it goes on while that child runs.
    """
    is_due = take_turn(marks, seed) == 1
    if is_due and how == "leave":
        subprocess.Popen([sys.executable, "-c", DEAF])
        while not Path("helper.pid").exists():
            time.sleep(0.01)
    elif is_due:
        try:
            if how == "program":
                launch = "import subprocess, sys; subprocess.run(sys.argv[1:])"
                subprocess.run([sys.executable, "-c", launch, sys.executable, "-c", DEAF])
            elif how == "compiled":
                sum(range(10**15))
            time.sleep(90)
        finally:
            Path("tidied").touch()
    return simulate(start, dt, horizon, seed)


def die_once(marks, start, dt, horizon, seed):
    """Kills its own process in the middle of its second call."""
    if take_turn(marks, seed) == 1:
        time.sleep(0.5)
        psutil.Process().kill()
    return simulate(start, dt, horizon, seed)
