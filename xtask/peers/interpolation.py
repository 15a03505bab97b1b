"""scikit-learn's Gaussian process on the runs of benches/benches/interpolation.rs.

Prints JSON: for each length, the derivative's mean squared error and the median seconds to
get all derivatives, with the kernel chosen by marginal likelihood and with it given.
"""

import json
import statistics
import time

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

Array = NDArray[np.float64]

STEP = 0.05
NOISE = 0.05
SEEDS = {200: 20, 1000: 3}


def truth(times: Array) -> tuple[Array, Array]:
    """A sharpened oscillation that dies away over the run, and its derivative."""
    decay = 5 / (STEP * len(times))
    size, shape = 2 * np.exp(-decay * times), np.tanh(2 * np.cos(2 * times))
    slope = -4 * np.sin(2 * times) * (1 - shape**2)
    return size * shape, size * (slope - decay * shape)


def slopes(process: GaussianProcessRegressor, times: Array, values: Array) -> tuple[Array, float]:
    """The analytic derivative of the posterior mean, and the seconds it took with the fit."""
    start = time.perf_counter()
    process.fit(times[:, None], values)
    signal = process.kernel_.k1
    lags = times[None, :] - times[:, None]
    result = (signal(times[:, None]) * lags) @ process.alpha_ / signal.k2.length_scale**2
    return result, time.perf_counter() - start


def measure(count: int, seeds: int) -> dict[str, float]:
    """The error and the times for runs of one length."""
    times = STEP * np.arange(count, dtype=np.float64)
    exact, exact_slopes = truth(times)
    errors, selecting, fitting = [], [], []
    for seed in range(seeds):
        values = exact + np.random.default_rng(seed).normal(0, NOISE, count)
        # A start near the answer spares the peer any restarts.
        process = GaussianProcessRegressor(ConstantKernel(1.0) * RBF(0.3) + WhiteKernel(0.01))
        estimate, seconds = slopes(process, times, values)
        errors.append(float(np.mean((estimate - exact_slopes) ** 2)))
        selecting.append(seconds)
        given = GaussianProcessRegressor(process.kernel_, optimizer=None)
        fitting.append(slopes(given, times, values)[1])
    return {
        "samples": count,
        "derivative_mse": statistics.mean(errors),
        "select_and_fit_seconds": statistics.median(selecting),
        "fit_seconds": statistics.median(fitting),
    }


if __name__ == "__main__":
    runs = [measure(count, seeds) for count, seeds in SEEDS.items()]
    print(json.dumps({"peer": "scikit-learn", "runs": runs}, indent=2))
