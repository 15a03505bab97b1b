import functools
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from plant import BUDGET, PROBLEM, die_once, simulate

import roa


def calls(marks):
    return [mark.read_text() for mark in marks.iterdir()]


@pytest.fixture
def marks(tmp_path):
    (tmp_path / "marks").mkdir()
    return tmp_path / "marks"


def test_dask_outlives_a_worker_that_is_killed_in_mid_batch(learned, same, marks):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        simulator = functools.partial(die_once, marks)
        model = roa.learn(PROBLEM, simulator=simulator, executor=client.get_executor())
    assert same(model, learned) and model.summary["failed_experiments"] == 0
    assert calls(marks).count((marks / "1").read_text()) == 2


def test_a_broken_pool_is_raised_and_the_job_resumes(learned, same, marks):
    def learn():
        simulator = functools.partial(die_once, marks)
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            return roa.learn(PROBLEM, simulator=simulator, executor=pool, out="out")

    with pytest.raises(BrokenProcessPool):
        learn()
    assert list(Path("out/experiments").iterdir())
    assert same(learn(), learned) and len(calls(marks)) == BUDGET + 1


def test_a_run_that_ends_after_another_has_raised_is_kept():
    together, turns, raised = threading.Barrier(2), iter(range(99)), threading.Event()

    def simulator(start, dt, horizon, seed):
        if (turn := next(turns)) < 2:
            together.wait(20)
        if turn == 0:
            threading.Timer(0.3, raised.set).start()
            raise TimeoutError("the licence server")
        raised.wait()
        return simulate(start, dt, horizon, seed)

    with ThreadPoolExecutor(2) as pool, pytest.raises(TimeoutError, match="licence"):
        roa.learn(PROBLEM, simulator=simulator, executor=pool, out="out")
    assert roa.load("out").summary["experiments"] == next(turns) - 1 > 0


def test_ctrl_c_does_not_wait_for_a_simulator_that_hangs():
    released, turns = threading.Event(), iter(range(99))

    def simulator(start, dt, horizon, seed):
        if next(turns) == 1:
            os.kill(os.getpid(), signal.SIGINT)
            released.wait()
        return simulate(start, dt, horizon, seed)

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            roa.learn(PROBLEM, simulator=simulator, executor=pool, out="out")
        released.set()
    assert roa.load("out").summary["experiments"] == 1 and next(turns) == 2
