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
SHAPES = [[2, 32, 32, 1], [2, 64, 64, 64, 1]]

Step = Callable[[], None]


def data() -> list[Any]:
    """Scaled states of the Van der Pol system, their paced rates, |d|^2 and its rate."""
    offsets = np.random.default_rng(0).uniform(-1, 1, (BATCH, 2))
    x, y = (offsets * [3, 6]).T
    rates = np.stack([-y, x + 3 * (x * x - 1) * y], axis=1) / [3, 6]
    rates *= (np.linalg.norm(offsets, axis=1) / np.linalg.norm(rates, axis=1))[:, None]
    columns = [offsets, rates, (offsets**2).sum(1), 2 * (offsets * rates).sum(1)]
    return [column.astype(np.float32) for column in columns]


def weights(widths: list[int]) -> list[Any]:
    """Each layer's matrix and then its biases."""
    rng = np.random.default_rng(1)
    shapes = [shape for pair in pairwise(widths) for shape in (pair, pair[1:])]
    return [rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]


def loss(xp: Any, parameters: list[Any], columns: list[Any]) -> Any:
    """Decrease or leave the set. Carrying the tangent by hand is the peers' fastest form."""
    value, tangent, distance, distance_rate = columns
    anchor = 0 * value[:1]
    for matrix, biases in zip(parameters[:-2:2], parameters[1:-2:2], strict=True):
        value = xp.tanh(value @ matrix + biases)
        tangent = (1 - value * value) * (tangent @ matrix)
        anchor = xp.tanh(anchor @ matrix + biases)
    last, bias = parameters[-2:]
    log_value = xp.log(distance) + ((value @ last + bias) - (anchor @ last + bias))[:, 0]
    log_rate = distance_rate / distance + (tangent @ last)[:, 0]
    return xp.clip(xp.minimum(log_rate + MARGIN, EDGE - log_value), min=0).mean()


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

        return jax.tree.map(move, parameters, means, variances), means, variances, count + 1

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


def measure(step: Step, wait: Step, rounds: int = 10, steps: int = 40) -> dict[str, float]:
    """Microseconds of a step. The first round warms up and is left out."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        for _ in range(steps):
            step()
        wait()
        times.append(1e6 * (time.perf_counter() - start) / steps)
    return {"median": round(statistics.median(times[1:]), 1), "best": round(min(times[1:]), 1)}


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
