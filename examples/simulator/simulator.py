"""A simulator for `roa learn`: one request as JSON in, one run as CSV out."""

import json
import random
import sys

NOISE = 0.02
SUBSTEPS = 10

State = tuple[float, float]


def rate(x: float, y: float) -> State:
    """The Van der Pol oscillator in reversed time."""
    return -y, x + (x * x - 1) * y


def step(x: float, y: float, h: float) -> State:
    """One step of the midpoint rule."""
    dx, dy = rate(x, y)
    dx, dy = rate(x + h / 2 * dx, y + h / 2 * dy)
    return x + h * dx, y + h * dy


def main() -> None:
    request = json.loads(sys.stdin.readline())
    x, y, dt = request["start"]["x"], request["start"]["y"], request["dt"]
    noise = random.Random(request["seed"])
    print("t,x,y")
    for sample in range(round(request["horizon"] / dt) + 1):
        print(sample * dt, noise.gauss(x, NOISE), noise.gauss(y, NOISE), sep=",")
        if abs(x) > 2.5 or abs(y) > 3.5:
            return  # Leaving the ranges is a result, so the exit code is 0.
        for _ in range(SUBSTEPS):
            x, y = step(x, y, dt / SUBSTEPS)


if __name__ == "__main__":
    main()
