"""Times the step of benches/benches/training.rs in JAX and PyTorch, on one core.

Prints JSON: for each network and peer, the median and the best microseconds of a step.
"""

import json
import os
import statistics
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

BATCH = 1024
RATE = 1e-3
MARGIN = 0.1
EDGE = 0.05
FIT_WEIGHT = 0.03
FIT_KNEE = 0.5
SHAPES = [[2, 32, 32, 1], [2, 64, 64, 64, 1]]

Step = Callable[[], None]


def data() -> list[Any]:
    """Three batches of scaled states, and the targets and rates that go with two of them.

    The peers' time does not depend on the values, so these are random.
    """
    rng = np.random.default_rng(0)
    fitted, flowing, outside, rates = rng.uniform(-1, 1, (4, BATCH, 2))
    logs = [np.log((states**2).sum(1)) for states in (fitted, flowing, outside)]
    log_rates = 2 * (flowing * rates).sum(1) / (flowing**2).sum(1)
    columns = [
        fitted,
        flowing,
        outside,
        *logs,
        rates,
        log_rates,
        rng.normal(size=BATCH),
    ]
    return [column.astype(np.float32) for column in columns]


def weights(widths: list[int]) -> list[Any]:
    """Each layer's matrix and then its biases."""
    rng = np.random.default_rng(1)
    shapes = [shape for pair in pairwise(widths) for shape in (pair, pair[1:])]
    return [rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]


def network(xp: Any, parameters: list[Any], value: Any, tangent: Any = None) -> tuple[Any, Any]:
    """The output and its tangent. Carrying that by hand spares the peers a second-order pass."""
    for matrix, biases in zip(parameters[:-2:2], parameters[1:-2:2], strict=True):
        value = xp.tanh(value @ matrix + biases)
        if tangent is not None:
            tangent = (1 - value * value) * (tangent @ matrix)
    last, bias = parameters[-2:]
    return (value @ last + bias)[:, 0], None if tangent is None else (tangent @ last)[:, 0]


def loss(xp: Any, parameters: list[Any], columns: list[Any]) -> Any:
    """The fit, the hinge that says decrease or leave the set, and the hinge outside."""
    fitted, flowing, outside, log_fitted, log_flowing, log_outside = columns[:6]
    rates, log_rates, targets = columns[6:]
    anchor, _ = network(xp, parameters, 0 * fitted[:1])

    error = log_fitted + network(xp, parameters, fitted)[0] - anchor - targets
    held = xp.clip(error, min=-FIT_KNEE, max=FIT_KNEE)
    value, tangent = network(xp, parameters, flowing, rates)
    flow = xp.minimum(log_rates + tangent + MARGIN, EDGE - log_flowing - value + anchor)
    leave = EDGE - log_outside - network(xp, parameters, outside)[0] + anchor
    hinges = xp.clip(flow, min=0) + xp.clip(leave, min=0)
    return (FIT_WEIGHT * held * (error - 0.5 * held) + hinges).mean()


def jax_step(widths: list[int]) -> tuple[Step, Step]:
    """A jitted step, and what waits for the steps that were queued."""
    import jax
    import jax.numpy as jnp

    def update(state: Any, columns: list[Any]) -> Any:
        parameters, means, variances, count = state
        gradients = jax.grad(lambda p: loss(jnp, p, columns))(parameters)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
        variances = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, variances, gradients)

        def move(p: Any, m: Any, v: Any) -> Any:
            return p - RATE * m / (1 - 0.9**count) / (jnp.sqrt(v / (1 - 0.999**count)) + 1e-8)

        return (
            jax.tree.map(move, parameters, means, variances),
            means,
            variances,
            count + 1,
        )

    columns = [jnp.asarray(column) for column in data()]
    parameters = [jnp.asarray(part) for part in weights(widths)]
    zeros = [jnp.zeros_like(part) for part in parameters]
    state = (parameters, zeros, zeros, jnp.float32(1))
    compiled = jax.jit(update)

    def step() -> None:
        nonlocal state
        state = compiled(state, columns)

    def wait() -> None:
        jax.block_until_ready(state)

    return step, wait


def torch_step(widths: list[int]) -> tuple[Step, Step]:
    """An eager step, which needs no waiting for."""
    import torch

    torch.set_num_threads(1)
    columns = [torch.tensor(column) for column in data()]
    parameters = [torch.tensor(part, requires_grad=True) for part in weights(widths)]
    adam = torch.optim.Adam(parameters, lr=RATE, fused=True)

    def step() -> None:
        adam.zero_grad()
        loss(torch, parameters, columns).backward()
        adam.step()

    return step, lambda: None


def measure(step: Step, wait: Step, rounds: int = 10, steps: int = 20) -> dict[str, float]:
    """Microseconds of a step. The first round warms up and is left out."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        for _ in range(steps):
            step()
        wait()
        times.append(1e6 * (time.perf_counter() - start) / steps)
    return {
        "median": round(statistics.median(times[1:]), 1),
        "best": round(min(times[1:]), 1),
    }


def main() -> None:
    """Pins the process to one core before the peers size their thread pools."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peers = {"jax": jax_step, "pytorch": torch_step}
    results = {
        "-".join(map(str, widths)): {name: measure(*peer(widths)) for name, peer in peers.items()}
        for widths in SHAPES
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
