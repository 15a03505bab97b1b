"""Jitted, vectorised JAX steppers, each with as few steps as reach a given accuracy.

Reads {"field", "dimension", "horizon", "starts", "ends", "error"} and prints {"seconds"}, for the
faster of the classical fourth-order method and Dormand and Prince's fifth-order one.
The error is the root mean square distance from `ends`.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

Field = Callable[[list[Any]], list[Any]]
# The weights of each stage, and then of the step.
METHODS: list[list[list[float]]] = [
    [[1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]],
    [
        [1 / 5],
        [3 / 40, 9 / 40],
        [44 / 45, -56 / 15, 32 / 9],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ],
]
# The number of steps is chosen on this many starts, which is quicker and gives the same number.
SAMPLE = 1000


def make_field(description: dict[str, Any]) -> Field:
    """The field of the benchmark's own equations, or -x plus a tanh network."""
    if "layers" in description:
        *hidden, last = (jnp.array(layer) for layer in description["layers"])

        def network(state: list[Any]) -> list[Any]:
            values = jnp.stack(state)
            for weights in hidden:
                values = jnp.tanh(weights @ values)
            return list(last @ values - jnp.stack(state))

        return network

    def equations(state: list[Any]) -> list[Any]:
        scope = {"sin": jnp.sin, "pi": math.pi, **description["parameters"]}
        scope.update(zip(description["states"], state, strict=True))
        return [eval(rate.replace("^", "**"), scope) for rate in description["rates"]]

    return equations


def seconds_of(method: list[list[float]], field: Field, request: dict[str, Any]) -> float:
    """The best time of one method."""
    starts, ends = (
        jnp.array(request[key]).reshape(-1, request["dimension"]).T for key in ("starts", "ends")
    )

    @jax.jit
    def follow(state: list[Any], steps: Any) -> Any:
        length = request["horizon"] / steps

        def step(_: Any, state: list[Any]) -> list[Any]:
            rates, trial = [], state
            for weights in method:
                rates.append(field(trial))
                trial = [
                    x + length * sum(w * k[i] for w, k in zip(weights, rates, strict=True) if w)
                    for i, x in enumerate(state)
                ]
            return trial

        return jnp.stack(jax.lax.fori_loop(0, steps, step, state))

    def error(steps: int) -> float:
        misses = follow(list(starts[:, :SAMPLE]), steps) - ends[:, :SAMPLE]
        return float(jnp.sqrt(jnp.mean(jnp.sum(misses**2, axis=0))))

    steps = 4
    while not error(steps) <= request["error"]:
        steps += 1 + steps // 20
        if steps > 10_000:
            sys.exit("the accuracy asked for cannot be reached")
    state = list(starts)
    follow(state, steps).block_until_ready()
    times: list[float] = []
    while len(times) < 30 and sum(times) < 1:
        clock = time.perf_counter()
        follow(state, steps).block_until_ready()
        times.append(time.perf_counter() - clock)
    return min(times)


def main() -> None:
    """Answers the request on standard input."""
    request = json.load(sys.stdin)
    field = make_field(request["field"])
    json.dump({"seconds": min(seconds_of(each, field, request) for each in METHODS)}, sys.stdout)


if __name__ == "__main__":
    main()
