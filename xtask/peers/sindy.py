"""PySINDy's weak form with a cubic library, on given runs.

Reads {"jobs": [{"times", "runs"}], "probes", "rates"} and prints {"mse": [one for each job]}.
Each job gets the best of several settings, chosen with the true rates, which favours the peer.
"""

import json
import sys
import warnings

import numpy as np
import pysindy
from numpy.typing import NDArray

HALF_WIDTHS = [4, 8, 16]  # of a test function, in samples
THRESHOLDS = [0.0, 0.01, 0.05, 0.2]


def best_error(
    times: NDArray[np.float64],
    runs: list[NDArray[np.float64]],
    probes: NDArray[np.float64],
    rates: NDArray[np.float64],
) -> float:
    """The lowest mean squared error of the rates at the probes."""
    features = np.asarray(pysindy.PolynomialLibrary(degree=3).fit_transform(probes))
    errors = []
    for half_width in HALF_WIDTHS:
        np.random.seed(0)  # noqa: NPY002 - PySINDy draws its test functions from the global generator.
        library = pysindy.WeakPDELibrary(
            function_library=pysindy.PolynomialLibrary(degree=3),
            spatiotemporal_grid=times,
            H_xt=half_width * (times[1] - times[0]),
            K=len(times) // 2,
        ).fit(runs[0])
        design = np.vstack([np.asarray(library.transform(run)) for run in runs])
        targets = np.vstack([np.asarray(library.convert_u_dot_integral(run)) for run in runs])
        for threshold in THRESHOLDS:
            weights = pysindy.STLSQ(threshold=threshold, alpha=1e-8).fit(design, targets).coef_
            errors.append(float(np.mean(np.sum((features @ weights.T - rates) ** 2, axis=1))))
    return min(errors)


def main() -> None:
    """Answers the request on standard input."""
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    errors = []
    for job in request["jobs"]:
        times = np.array(job["times"])
        runs = [np.reshape(run, (len(times), -1)) for run in job["runs"]]
        shape = (-1, runs[0].shape[1])
        errors.append(
            best_error(
                times,
                runs,
                np.reshape(request["probes"], shape),
                np.reshape(request["rates"], shape),
            )
        )
    json.dump({"mse": errors}, sys.stdout)


if __name__ == "__main__":
    main()
