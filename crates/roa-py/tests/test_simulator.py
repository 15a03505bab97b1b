import _thread
import functools
import shutil
import signal
import threading
import traceback
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plant import BUDGET, PROBLEM, simulate

import roa


@dataclass(frozen=True)
class Tripped(Exception):
    code: int


class Rig:
    """Does `trouble` in place of its fifth experiment."""

    def __init__(self, trouble=lambda: None):
        self.trouble, self.seeds = trouble, []

    def __call__(self, start, dt, horizon, seed):
        assert threading.current_thread() is threading.main_thread()
        self.seeds.append(seed)
        if len(self.seeds) == 5:
            self.trouble()
        return simulate(start, dt, horizon, seed)


def drops_its_start(start, dt, horizon, seed):
    t, x = simulate([0.5], dt, horizon, seed)
    return t, np.r_[start, x[1:]]


def test_the_region_is_true_and_not_trivial(learned):
    assert learned.evidence == "proved-for-model" and learned.verify()
    assert learned.contains([-1, -0.3, 0.3, 1]).tolist() == [False, True, True, False]
    assert learned.summary["experiments"] == BUDGET


@pytest.mark.parametrize("out", [None, "out"])
@pytest.mark.parametrize("error", [Tripped(7), StopIteration(), SystemExit(3)], ids=repr)
def test_an_exception_arrives_intact_and_loses_nothing(learned, same, out, error):
    def trip():
        raise error

    rig = Rig(trip)
    try:
        roa.learn(PROBLEM, simulator=rig, out=out)
    except BaseException as caught:
        assert caught is error and "in trip" in traceback.format_exc()
    else:
        pytest.fail("nothing was raised")
    assert str(error.roa_out) in error.__notes__[-1]
    assert same(roa.learn(PROBLEM, simulator=rig, out=out or error.roa_out), learned)
    assert len(rig.seeds) == BUDGET + 1
    shutil.rmtree(error.roa_out)


def test_ctrl_c_in_a_simulator_keeps_a_result_and_resumes(learned, same):
    rig = Rig(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        roa.learn(PROBLEM, simulator=rig, out="out")
    assert roa.load("out").summary["experiments"] == 4
    assert same(roa.learn(PROBLEM, simulator=rig, out="out"), learned)
    assert len(rig.seeds) == BUDGET + 1


def test_other_threads_run_and_ctrl_c_ends_a_long_proof():
    working = threading.Event()

    def interrupt():
        working.wait()
        _thread.interrupt_main()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        roa.certify("three-machines", out="out", progress=lambda *_: working.set())
    assert not any(thread.name == "roa" for thread in threading.enumerate())
    assert roa.load("out").states


def test_progress_counts_experiments():
    seen = []
    roa.learn(PROBLEM, simulator=simulate, budget=4, progress=lambda *step: seen.append(step))
    assert ("running experiments", 1, 4) in seen


def test_a_changed_simulator_is_not_mixed_in():
    settings = {"gain": 1.0}

    def scaled(start, dt, horizon, seed, speed):
        t, x = simulate(start, dt, horizon, seed)
        return t / speed / settings["gain"], x

    def learn(speed, **options):
        simulator = functools.partial(scaled, speed=speed)
        return roa.learn(PROBLEM, simulator=simulator, out="out", budget=4, **options)

    learn(1)
    learn(1)
    with pytest.raises(roa.Error, match="before scaled.speed changed.*fresh=True"):
        learn(2)
    settings["gain"] = 2.0
    with pytest.raises(roa.Error, match="settings.gain changed"):
        learn(1)
    learn(1, same_system=True)
    assert not Path("out/earlier").exists()
    learn(2, fresh=True)
    assert len(list(Path("out/earlier/1/experiments").iterdir())) == 4


@pytest.mark.parametrize(
    "form", [lambda t, x: np.c_[t, x], lambda t, x: pd.DataFrame({"x": x, "Time [s]": t})]
)
def test_other_forms_of_answer(learned, same, form):
    def simulator(start, dt, horizon, key):
        return form(*simulate(start, dt, horizon, key))

    assert same(roa.learn(PROBLEM, simulator=simulator), learned)


def test_an_optional_parameter_is_not_taken_for_the_seed():
    def without_seed(start, dt, horizon, gain=3):
        assert gain == 3
        return simulate(start, dt, horizon, 0)

    assert roa.learn(PROBLEM, simulator=without_seed, budget=2).summary["experiments"] == 2


@pytest.mark.parametrize(
    ("simulator", "cause"),
    [
        (lambda start: None, "must take"),
        (lambda start, dt, horizon: None, "in a row failed.*returned None"),
        (lambda start, dt, horizon: np.zeros(9), "must be a pair"),
        (lambda start, dt, horizon: np.zeros((9, 1)), "first column is the time"),
        (lambda start, dt, horizon: ([0, 1, 1], [0, 0, 0]), "row 3.*not after"),
        (lambda start, dt, horizon: simulate([0.9], dt, horizon, 0), "ignores the requested"),
        (drops_its_start, "drops the requested start"),
    ],
)
def test_a_bad_simulator_is_explained(simulator, cause):
    with pytest.raises(roa.Error, match=cause):
        roa.learn(PROBLEM, simulator=simulator, out="out")


@pytest.mark.parametrize(
    "options", [{"method": "best"}, {"seed": -1}, {"budget": -1}, {"risk": 2}, {"data": []}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(roa.Error, match=next(iter(options))):
        roa.learn(PROBLEM, simulator=simulate, **options)


class Settings(dict):
    __getattr__ = dict.__getitem__


@pytest.mark.parametrize("kind", [Settings, pd.Series, lambda items: np.array([*items.values()])])
def test_parameters_are_watched_in_any_container(kind):
    def learn(gain):
        parameters = kind({"gain": gain})

        def simulator(start, dt, horizon, seed):
            assert len(parameters)
            return simulate(start, dt, horizon, seed)

        roa.learn(PROBLEM, simulator=simulator, out="out", budget=2)

    learn(1.0)
    learn(1.0)
    with pytest.raises(roa.Error, match="before simulator.parameters"):
        learn(2.0)
