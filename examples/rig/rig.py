"""Stands in for a rig run by hand: python3 rig.py FOLDER < suggestions.csv

It lets a pendulum go near each angle in its input, and logs each run to a new file in FOLDER.
"""

import csv
import math
import random
import sys
from pathlib import Path

HAND = 0.02  # How far a hand misses the angle, in radians.
ENCODER = 0.003
STEP = 0.0005
STEPS_PER_ROW = 40
ROWS = 401


def release(angle: float, path: Path) -> None:
    chance = random.Random(str(path))
    angle, speed = chance.gauss(angle, HAND), 0.0
    with path.open("x") as log:
        print("Time [s];Angle [rad]", file=log)
        for row in range(ROWS):
            time, reading = row * STEPS_PER_ROW * STEP, chance.gauss(angle, ENCODER)
            print(f"{time:.2f};{reading:.4f}".replace(".", ","), file=log)
            for _ in range(STEPS_PER_ROW):
                speed -= STEP * (9.81 * math.sin(angle) + 1.2 * speed)
                angle += STEP * speed


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    first = len(list(folder.glob("run-*.csv"))) + 1
    for number, row in enumerate(csv.DictReader(sys.stdin), first):
        release(float(row["angle"]), folder / f"run-{number}.csv")


if __name__ == "__main__":
    main()
