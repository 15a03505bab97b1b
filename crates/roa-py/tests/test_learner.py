import io
from pathlib import Path

import numpy as np
import pytest
from plant import PROBLEM, simulate

import roa


def run(experiment):
    return simulate(experiment.start, experiment.dt, experiment.horizon, experiment.seed)


@pytest.mark.parametrize("disturbance", ["none", "restart", "look"])
def test_it_matches_learn(learned, same, disturbance):
    learner = roa.Learner(PROBLEM, out="out")
    while experiments := learner.ask():
        learner.tell(experiments[-1], run(experiments[-1]))
        if disturbance == "restart":
            learner = roa.Learner(PROBLEM, out="out")
        elif disturbance == "look":
            learner.model()
    assert same(learner.model(), learned)


def test_an_experiment_is_told_once_and_to_its_own_learner():
    learner = roa.Learner(PROBLEM)
    first, second, *_ = learner.ask()
    with pytest.raises(roa.Error, match="states are `x`"):
        learner.tell(first, ([0, 1, 2], np.zeros((3, 2))))
    learner.tell(first, run(first))
    learner.tell(second, None)
    other = roa.Learner(PROBLEM, seed=1)
    other.ask()
    for listener in (learner, other):
        with pytest.raises(roa.Error, match="told already"):
            listener.tell(first, run(first))
    summary = learner.model().summary
    assert (summary["experiments"], summary["failed_experiments"]) == (1, 1)


def test_a_blow_up_is_a_lost_run():
    learner = roa.Learner(PROBLEM)
    learner.tell(learner.ask()[0], simulate([1.05], 0.01, 6, 0))
    assert learner.model().summary["observed"]["escaped"] == 1


def test_it_takes_turns_with_the_command(command):
    learner = roa.Learner(PROBLEM, out="out")
    asked = learner.ask()
    suggested = np.loadtxt(io.StringIO(command("suggest", "out")), delimiter=",", skiprows=1)
    assert suggested[:, 0].tolist() == [each.start[0] for each in asked]
    np.savetxt("run.csv", np.c_[run(asked[0])], delimiter=",", header="t,x", comments="")
    command("add", "out", "run.csv")
    assert asked[0].number not in [each.number for each in learner.ask()]
    assert learner.add(simulate([0.5], 0.1, 6, 0)).summary["experiments"] == 2


def test_another_job_does_not_take_its_runs():
    learner = roa.Learner(PROBLEM, out="out")
    experiment = learner.ask()[0]
    learner.tell(experiment, run(experiment))
    with pytest.raises(roa.Error, match="nothing was changed"):
        roa.certify("cubic", out="out")
    assert Path("out/experiments/0001.csv").exists()
