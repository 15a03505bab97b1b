"""A damped pendulum, which `pythonfmu build` makes into an FMU to try simulator.py on."""

import math
from typing import Any

from pythonfmu import Fmi2Causality, Fmi2Initial, Fmi2Slave, Real

SUBSTEPS = 100


class Pendulum(Fmi2Slave):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.angle = 0.0
        self.speed = 0.0
        for name in ("angle", "speed"):
            variable = Real(name, causality=Fmi2Causality.output, initial=Fmi2Initial.exact)
            self.register_variable(variable)

    def do_step(self, current_time: float, step_size: float) -> bool:
        h = step_size / SUBSTEPS
        for _ in range(SUBSTEPS):
            self.speed -= h * (math.sin(self.angle) + 0.6 * self.speed)
            self.angle += h * self.speed
        return True
