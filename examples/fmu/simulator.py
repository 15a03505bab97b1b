"""Answers the experiments of `roa learn` with an FMU: python3 simulator.py MODEL.fmu

Each state of the problem must be a variable of the FMU whose start value can be set.
"""

import csv
import json
import os
import sys

from fmpy import simulate_fmu


def main() -> None:
    request = json.loads(sys.stdin.readline())
    names = list(request["start"])
    # FMUs log to standard output, even from C. Keep it for the table, and send them to errors.
    with os.fdopen(os.dup(1), "w", newline="") as table:
        os.dup2(2, 1)
        result = simulate_fmu(
            sys.argv[1],
            start_time=0,
            stop_time=request["horizon"],
            output_interval=request["dt"],
            start_values=request["start"],
            output=names,
            record_events=False,
        )
        rows = {row[0]: row for row in result[["time", *names]].tolist()}  # One row for each time.
        csv.writer(table).writerows([["t", *names], *rows.values()])


if __name__ == "__main__":
    main()
