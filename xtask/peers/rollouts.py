"""A jitted, vectorised JAX stepper on Van der Pol, with as few steps as reach a given accuracy.

Reads {"gamma", "horizon", "starts", "ends", "error"} and prints {"steps", "error", "seconds"}.
The error is the root mean square distance from `ends`.
"""

import json
import sys
import time
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def main() -> None:
    """Answers the request on standard input."""
    request = json.load(sys.stdin)
    starts, ends = (jnp.array(request[key]).reshape(-1, 2).T for key in ("starts", "ends"))

    def rate(x: Any, y: Any) -> tuple[Any, Any]:
        return -y, x + request["gamma"] * (x * x - 1) * y

    @jax.jit
    def follow(x: Any, y: Any, steps: Any) -> Any:
        h = request["horizon"] / steps

        def step(_: Any, state: tuple[Any, Any]) -> tuple[Any, Any]:
            x, y = state
            a = rate(x, y)
            b = rate(x + 0.5 * h * a[0], y + 0.5 * h * a[1])
            c = rate(x + 0.5 * h * b[0], y + 0.5 * h * b[1])
            d = rate(x + h * c[0], y + h * c[1])
            return x + h / 6 * (a[0] + 2 * (b[0] + c[0]) + d[0]), y + h / 6 * (
                a[1] + 2 * (b[1] + c[1]) + d[1]
            )

        return jnp.stack(jax.lax.fori_loop(0, steps, step, (x, y)))

    def error(steps: int) -> float:
        return float(
            jnp.sqrt(jnp.mean(jnp.sum((follow(starts[0], starts[1], steps) - ends) ** 2, axis=0)))
        )

    steps = 8
    while not error(steps) <= request["error"]:
        steps += 1 + steps // 20
        if steps > 10_000:
            sys.exit("the accuracy asked for cannot be reached")
    x, y, times = starts[0], starts[1], []
    for _ in range(9):
        clock = time.perf_counter()
        follow(x, y, steps).block_until_ready()
        times.append(time.perf_counter() - clock)
    json.dump({"steps": steps, "error": error(steps), "seconds": min(times)}, sys.stdout)


if __name__ == "__main__":
    main()
