"""The package and the command give one result, and read each other's files."""

import io
import sys
from pathlib import Path

import numpy as np
import pytest
from plant import PROBLEM, simulate

import roa

PROGRAM = f"""
import json, sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from plant import simulate
request = json.load(sys.stdin)
print("t,x")
for t, x in zip(*simulate(**request | {{"start": [request["start"]["x"]]}})):
    print(f"{{t}},{{x}}")
"""


def files(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.mark.parametrize("method", ["cautious", "paper"])
def test_learning_writes_the_same_files(command, method):
    command("init", "--example", "cubic", "--out", "p.toml")
    command("learn", "p.toml", "--out", "theirs", "--seed", 5, "--budget", 8, "--method", method)
    roa.learn("cubic", seed=5, budget=8, method=method).save("ours")
    assert files("ours") == files("theirs")


def test_certifying_writes_the_same_files(command):
    model = roa.certify("cubic", seed=3, out="ours")
    said = command("certify", "ours/problem.toml", "--out", "theirs", "--seed", 3)
    assert files("ours") == files("theirs") and said.startswith(str(model))


def test_each_resumes_the_other(command, same):
    roa.learn("cubic", budget=4, out="out")
    first = Path("out/experiments/0001.csv").stat().st_mtime_ns
    command("learn", "out/problem.toml", "--out", "out", "--budget", 8)
    assert roa.load("out").summary["experiments"] == 8
    assert roa.learn("cubic", budget=10, out="out").summary["experiments"] == 10
    assert Path("out/experiments/0001.csv").stat().st_mtime_ns == first


def test_a_function_matches_a_program(command, learned, same):
    command(
        "learn",
        learned.folder / "problem.toml",
        "--out",
        "out",
        "--",
        sys.executable,
        "-c",
        PROGRAM,
    )
    assert same(Path("out"), learned)


def test_arrays_match_logs(command, same):
    runs = [simulate([start], 0.1, 6, 0) for start in (0.9, -0.8)]
    model = roa.learn(PROBLEM, data=runs)
    logs = sorted(model.folder.glob("experiments/*"))
    command("learn", model.folder / "problem.toml", "--out", "out", "--data", *logs)
    assert same(Path("out"), model)


def test_the_command_answers_as_the_model_does(command, learned):
    x = np.linspace(-2.5, 2.5, 21)
    np.savetxt("points.csv", x, header="x", comments="")
    learned.save("alone.json")
    table = np.loadtxt(
        io.StringIO(command("eval", "alone.json", "points.csv")), delimiter=",", skiprows=1
    )
    np.testing.assert_array_equal(table.T, [x, learned.V(x), learned.contains(x), learned.field(x)])
    assert command("verify", learned.folder).startswith("Proved")


def test_validating_and_exporting_write_the_same_files(command):
    model = roa.certify("cubic", out="ours")
    model.save("theirs")
    validation = model.validate(runs=6, outside=3, seed=2)
    said = command("validate", "theirs", "--runs", 6, "--outside", 3, "--seed", 2)
    model.export("ours/monitor", language="rust", precision="single", name="guard")
    command("export", "theirs", "--language", "rust", "--precision", "single", "--name", "guard")
    assert files("ours") == files("theirs")
    assert said.splitlines()[:-1] == str(validation).splitlines()[:-1]
