from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plant import PROBLEM, simulate

import roa

RUNS = [simulate([start], 0.125, 6, seed) for seed, start in enumerate([0.9, -0.9])]
T = RUNS[0][0]
DATES = pd.Timestamp("2024-03-01") + pd.to_timedelta(T, "s")


def stored(model):
    files = sorted(model.folder.glob("experiments/*"))
    return np.array([np.loadtxt(file, delimiter=",", skiprows=1) for file in files])


def as_file(x):
    path = Path(f"{x[0]}.csv")
    pd.DataFrame({"t": T, "x": x}).to_csv(path, sep=";", decimal=",", index=False)
    return path


FORMS = {
    "pair": lambda x: (T, x),
    "lists": lambda x: [T.tolist(), x[:, None].tolist()],
    "transposed": lambda x: (T.astype(np.float32), x[None]),
    "pair with names": lambda x: (T, pd.DataFrame({"other": 0, "x": x})),
    "array": lambda x: np.c_[T, x],
    "wide array": lambda x: np.array([T, x]),
    "dict": lambda x: {"x": x, "t": T},
    "frame": lambda x: pd.DataFrame({"X [m]": x, "who": "me, too", "time_ms": 1000 * T}),
    "index": lambda x: pd.DataFrame({"x": x}, index=T),
    "series": lambda x: pd.Series(x, index=pd.to_timedelta(T, "s")),
    "dates": lambda x: pd.DataFrame({"x": x}, index=DATES.tz_localize("UTC")),
    "dates as text": lambda x: pd.DataFrame({"time": DATES.astype(str), "x": x}),
    "pair with durations": lambda x: ((1000 * T).astype("timedelta64[ms]"), x),
    "pair with dates": lambda x: (DATES.tz_localize("UTC"), x),
    "record with a vector": lambda x: np.rec.fromarrays(
        [T, x[:, None]], [("t", "f8"), ("x", "f8", (1,))]
    ),
    "path": as_file,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_runs(form):
    model = roa.learn(PROBLEM, data=[FORMS[form](x) for _, x in RUNS])
    np.testing.assert_array_equal(stored(model), [np.c_[run] for run in RUNS])


def test_runs_may_be_stacked_named_or_joined():
    tables = np.array([np.c_[run] for run in RUNS])
    for data in (
        tables,
        (T, tables[:, :, 1:]),
        np.concatenate(tables),
        dict(zip("ab", RUNS, strict=True)),
        iter(RUNS),
    ):
        np.testing.assert_array_equal(stored(roa.learn(PROBLEM, data=data)), tables)


def test_a_pair_ignores_what_the_problem_says_of_files():
    state = PROBLEM["state"][0] | {"name": "t", "column": 7}
    problem = {"state": [state], "data": {"time": "Clock", "time_unit": "ms"}}
    np.testing.assert_array_equal(stored(roa.learn(problem, data=RUNS[0])), [np.c_[RUNS[0]]])


def cubic(**columns):
    rates = {"x": "v", "v": "-x + x^3 - v"}
    states = [{"name": n, "range": [-3, 3], "rate": rates[n], "column": columns[n]} for n in rates]
    return roa.certify({"state": states, "lyapunov": {"candidates": []}})


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_a_states_column_is_not_overridden_by_its_name(kind):
    model = cubic(x="position", v="speed")
    log = {"position": [0, 0.3], "speed": [0, 2.9], "V": [0.1, 0.1]}
    assert model.contains(kind(log)).tolist() == [True, False]
    assert model.contains(kind({"x": [0, 0.3], "v": [0, 2.9]})).tolist() == [True, False]
    with pytest.raises(roa.Error, match="by its `column`"):
        model.contains(kind(log | {"x": [0, 0], "v": [0, 0]}))
    with pytest.raises(roa.Error, match="`speed`: the text there is not a number"):
        model.contains(kind(log | {"speed": ["low", "high"]}))


def test_labels_and_the_index_count_as_columns():
    model = cubic(x=3, v=4)
    log = pd.DataFrame({"t": [0.0, 1], "who": "me", "a": [0, 0.3], "b": [0, 2.9], "c": 0, "d": 0})
    for frame in (log, log.set_index("t")):
        np.testing.assert_array_equal(model.V(frame), model.V([[0, 0], [0.3, 2.9]]))


def test_a_derivative_may_be_left_out():
    rate = {"name": "v", "range": [-2, 2], "derivative_of": "x"}
    t = np.arange(0, 12, 0.1)
    model = roa.learn({"state": [*PROBLEM["state"], rate]}, data=(t, np.exp(-t / 4) * np.cos(t)))
    assert np.allclose(model.field([0.3, 0]), [0, -0.3 * 17 / 16], atol=0.02)


def test_a_gap_is_skipped_and_said(capsys):
    x = RUNS[0][1].copy()
    x[5] = np.nan
    assert stored(roa.learn(PROBLEM, data=(T, x))).shape == (1, len(T) - 1, 2)
    assert "skipped" in capsys.readouterr().err
    assert "skipped" in str(roa.learn(PROBLEM, data=(T, x), progress=False).summary["notes"])
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "no file"),
        (3, "must be a path"),
        ([RUNS[0], (T, T[1:])], r"data\[1\]: there are 49 times"),
        ((T, np.c_[T, T]), "2 values, and the states are `x`"),
        ({"t": T, "y": T}, "no column `x`"),
        ({"t": T, "x": T[1:]}, "49 values"),
        ((T, T + np.inf), "row 1"),
        (RUNS[0][1], "time"),
    ],
)
def test_bad_data_are_explained(data, cause):
    with pytest.raises(roa.Error, match=cause):
        roa.learn(PROBLEM, data=data)


def test_a_run_that_is_marked_as_failed_is_lost():
    short = tuple(part[:5] for part in simulate([0.7], 0.125, 6, 5))
    assert roa.learn(PROBLEM, data=[*RUNS, short]).contains([0.65])
    for data in RUNS, [*RUNS, short]:
        model = roa.learn(PROBLEM, data=data, failed=[short])
        assert not model.contains([0.65]) and model.summary["experiments"] == 3
    held_out = [as_file(simulate([start], 0.125, 6, 7)[1]) for start in (0.3, -0.3)]
    assert model.validate(data=held_out).passed
    assert model.validate(data=held_out, failed=held_out[0]).inside.lost == 1

    learner = roa.Learner(PROBLEM)
    assert learner.add([*RUNS, short]).contains([0.65])
    assert not learner.add(failed=short).contains([0.65])
    with pytest.raises(roa.Error, match="give data too"):
        roa.learn(PROBLEM, failed=short)
