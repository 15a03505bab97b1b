import _thread
import functools
import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster
from plant import BUDGET, PROBLEM, die_once, hang_once, simulate

import roa

LIMITED = PROBLEM | {"experiments": PROBLEM["experiments"] | {"timeout": 2, "budget": 4}}
JOB = """
import functools, multiprocessing, os, pathlib, subprocess, sys, roa
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
sys.path.insert(0, sys.argv[1])
from plant import PROBLEM, hang_once
pathlib.Path("owner.pid").write_text(str(os.getpid()))
pool = {"none": None, "thread": ThreadPoolExecutor(1)}.get(sys.argv[2], False)
if pool is False:
    pool = ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[2]))
simulator = functools.partial(hang_once, "marks", sys.argv[3])
roa.learn(PROBLEM, simulator=simulator, executor=pool, out="out")
other = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)"])
pathlib.Path("other.pid").write_text(str(other.pid))
"""


def calls(marks):
    return [mark.read_text() for mark in marks.iterdir()]


def wait_until(holds):
    started = time.monotonic()
    while not holds():
        assert time.monotonic() - started < 50, "it never happened"
        time.sleep(0.01)


def is_gone(process):
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def learn_with_limit(marks, how):
    simulator = functools.partial(hang_once, marks, how)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return roa.learn(LIMITED, simulator=simulator, executor=pool, out="out")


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
            _thread.interrupt_main()
            released.wait()
        return simulate(start, dt, horizon, seed)

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            roa.learn(PROBLEM, simulator=simulator, executor=pool, out="out")
        released.set()
    assert roa.load("out").summary["experiments"] == 1 and next(turns) == 2


@pytest.mark.parametrize("how", ["asleep", "program"])
def test_the_time_limit_stops_a_run_on_a_process_pool_and_not_those_queued(marks, how):
    model = learn_with_limit(marks, how)
    assert model.summary["failed_experiments"] == 1 and len(calls(marks)) == 4
    assert "time limit of 2 s" in next(Path("out/failed").iterdir()).read_text()
    assert Path("tidied").exists()
    if how == "program":
        wait_until(lambda: is_gone(int(Path("helper.pid").read_text())))
        assert Path("asked").exists() or sys.platform == "win32"


def test_a_run_that_is_deaf_to_the_time_limit_breaks_the_pool_and_is_not_repeated(marks):
    with pytest.raises(BrokenProcessPool):
        learn_with_limit(marks, "compiled")
    assert "in hang_once" in next(Path("out/failed").iterdir()).read_text()
    assert learn_with_limit(marks, "compiled").summary["failed_experiments"] == 1
    assert len(calls(marks)) == 4


def test_a_time_limit_that_cannot_hold_is_never_passed_over():
    with pytest.warns(UserWarning, match="`timeout` does not hold"):
        model = roa.learn(LIMITED, simulator=simulate, budget=BUDGET)
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(roa.Error, match="`timeout` cannot hold on a ThreadPoolExecutor"):
            roa.learn(LIMITED, simulator=simulate, executor=pool, out="out")
        with pytest.raises(roa.Error, match="`timeout` cannot hold"):
            model.validate(simulator=simulate, executor=pool)
    assert not Path("out").exists()


def start_job(executor, how):
    return subprocess.Popen([sys.executable, "-c", JOB, Path(__file__).parent, executor, how])


@pytest.mark.parametrize("executor", ["none", "thread", *multiprocessing.get_all_start_methods()])
def test_nothing_of_a_run_is_left_when_python_is_killed(marks, executor):
    with start_job(executor, "program") as job:
        wait_until(Path("helper.pid").exists)
        family = psutil.Process(job.pid).children(recursive=True)
        psutil.Process(int(Path("owner.pid").read_text())).kill()
        wait_until(lambda: all(is_gone(process.pid) for process in family))
    assert Path("asked").exists() or sys.platform == "win32"
    assert len(calls(marks)) == 2


@pytest.mark.parametrize("executor", ["none", "spawn"])
def test_a_child_left_in_the_background_ends_with_python_and_no_other_does(marks, executor):
    assert start_job(executor, "leave").wait() == 0
    wait_until(lambda: is_gone(int(Path("helper.pid").read_text())))
    other = int(Path("other.pid").read_text())
    assert not is_gone(other)
    psutil.Process(other).kill()
