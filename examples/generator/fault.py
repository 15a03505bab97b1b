"""A short circuit at the terminals of the generator in problem.toml.

python3 fault.py           prints the fault-on trajectory as CSV
python3 fault.py bisect    prints the critical clearing time, by simulating many faults
"""

import math
import sys

PM, PMAX, D, M = 0.9, 1.5, 0.05, 2 * 5 / (2 * math.pi * 50)
REST = math.asin(PM / PMAX)
STEP = 0.001

State = tuple[float, float]


def fault_on(time: float) -> State:
    """The state after `time` with no electrical load, in closed form."""
    omega = PM / D * (1 - math.exp(-D / M * time))
    return REST + (PM * time - M * omega) / D, omega


def recovers(delta: float, omega: float) -> bool:
    """Whether the rotor stays short of the unstable angle for 5 s, by the midpoint rule."""

    def acceleration(delta: float, omega: float) -> float:
        return (PM - PMAX * math.sin(delta) - D * omega) / M

    for _ in range(round(5 / STEP)):
        middle = delta + STEP / 2 * omega, omega + STEP / 2 * acceleration(delta, omega)
        delta, omega = delta + STEP * middle[1], omega + STEP * acceleration(*middle)
        if delta > math.pi - REST:
            return False
    return True


def critical_clearing_time() -> float:
    low, high = 0.0, 1.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (middle, high) if recovers(*fault_on(middle)) else (low, middle)
    return low


def main() -> None:
    if sys.argv[1:] == ["bisect"]:
        print(f"{critical_clearing_time():.4f}")
        return
    print("t,delta,omega")
    for sample in range(501):
        print(f"{sample * STEP:.3f}", *fault_on(sample * STEP), sep=",")


if __name__ == "__main__":
    main()
