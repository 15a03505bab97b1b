"""Times a statement that uses roa's own Python package, which `pip install .` provides.

Reads {"folder", "setup", "statement", "repeats"} and prints {"seconds"}.
"""

import json
import os
import sys
import timeit

import numpy as np

import roa


def main() -> None:
    """Answers the request on standard input."""
    request = json.load(sys.stdin)
    os.chdir(request["folder"])
    scope = {"np": np, "roa": roa}
    exec(request["setup"], scope)
    timer = timeit.Timer(request["statement"], globals=scope)
    times = [timer.timeit(1)]
    while request["repeats"] and len(times) < 30 and sum(times) < 1:
        times.append(timer.timeit(1))
    json.dump({"seconds": min(times)}, sys.stdout)


if __name__ == "__main__":
    main()
