import gc
import multiprocessing
import pickle
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from plant import exact

import roa

TEXT = """
[[state]]
name = "a"
range = [-2, 2]
rate = "-a + a^3"
[[state]]
name = "b"
range = [-9, 9]
rate = "-2*b"
[lyapunov]
candidates = []
"""
POINTS = np.array([[0.0, 0.0], [0.5, 0.25], [1.0, 0.0], [0.0, 10.0], [np.nan, 0.0]])


@pytest.fixture(scope="module")
def model():
    return roa.certify(TEXT)


def test_every_form_of_a_problem_gives_one_model(model, same):
    Path("p.toml").write_text(TEXT)
    table = tomllib.loads(TEXT)
    table["state"][1] |= {"range": np.array([-9, 9]), "unit": None}
    for problem in ("p.toml", Path("p.toml"), table):
        assert same(roa.certify(problem), model)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("cubik", "did you mean `cubic`"),
        ("absent.toml", "absent.toml: .*os error 2"),
        (TEXT.replace("-2*b", "-2*c"), "problem:9:"),
        ({"state": [{"name": "x", "rnage": [0, 1]}]}, "range"),
        ({"state": [{"name": "x", "range": [0, 1], "rate": abs}]}, "equations are text"),
    ],
)
def test_a_bad_problem_is_explained(problem, cause):
    with pytest.raises(roa.Error, match=cause):
        roa.certify(problem)


def test_answers_agree_with_the_equations(model):
    assert (model.evidence, model.states, model.target_level) == ("proved", ("a", "b"), None)
    assert model.contains(POINTS).tolist() == [True, True, False, False, False]
    assert model.contains([0.5, 0.25]) is True
    assert model.V(model.equilibrium) == 0 < model.V([0.5, 0.25]) <= model.level
    assert model.field([0.5, 0.25]).tolist() == [-0.375, -0.5]
    t, x = model.predict([0.5, 3], 0.1, 2)
    assert np.allclose(x, np.c_[exact(0.5, t), 3 * np.exp(-2 * t)], atol=1e-6) and len(t) == 21
    assert model.verify() and model.summary["level"] == model.level
    with pytest.warns(RuntimeWarning, match="blows up"):
        assert model.predict([1.5, 0], 0.1, 2).t[-1] < 0.3


@pytest.mark.filterwarnings("ignore:.*another letter case")
def test_points_may_come_in_any_layout(model):
    unaligned = np.frombuffer(b"\0" + POINTS.tobytes(), offset=1).reshape(-1, 2)
    frame = pd.DataFrame({"note": "text", "B [m]": POINTS[:, 1], "a": POINTS[:, 0]})
    for points in (
        POINTS.tolist(),
        np.asfortranarray(POINTS),
        np.repeat(POINTS, 2, axis=1)[:, ::2],
        POINTS.astype(np.float32),
        POINTS.astype(">f8"),
        unaligned,
        np.ma.array(np.nan_to_num(POINTS), mask=np.isnan(POINTS)),
        frame,
        frame[["B [m]", "a"]].to_records(index=False),
        pd.DataFrame(POINTS),
    ):
        np.testing.assert_array_equal(model.V(points), model.V(POINTS))
    assert model.V(frame.iloc[1]) == model.V({"b": 0.25, "a": 0.5}) == model.V(POINTS[1])
    assert model.V(np.array([[1, 2]])) == [model.V((1.0, 2.0))]
    assert model.contains(np.zeros((3, 4, 2))).shape == (3, 4)
    assert model.field([]).shape == (0, 2)


@pytest.mark.parametrize("points", [1, [1, 2, 3, 4], [[1, 2], [3]], [1j, 0], "12", {"a": 0}, {}])
def test_anything_else_is_refused(model, points):
    with pytest.raises(roa.Error, match="points"):
        model.contains(points)


def test_one_state_needs_no_axis(learned):
    assert learned.contains(0.1) is learned.contains([0.1]) is True
    assert learned.contains([0.1, 1.1]).tolist() == [True, False]
    assert np.allclose(learned.field([0.1, 0.5]), [-0.099, -0.375], atol=0.02)
    assert learned.predict(0.5, 0.5, 1).x.shape == (3, 1)


def test_a_controller_gives_its_inputs():
    state = {"name": "x", "range": [-2, 2], "rate": "x + u"}
    model = roa.certify({"state": [state], "input": [{"name": "u", "range": [-1, 1]}]})
    x = np.array([[-0.5], [0.2], [1.5]])
    assert model.input_names == ("u",) and np.allclose(x + model.inputs(x), model.field(x))


def test_no_region_is_a_result():
    model = roa.certify({"state": [{"name": "x", "range": [-1, 1], "rate": "x"}]})
    assert model.evidence == "none" and not model.contains(0) and model.verify().reason


def test_a_raised_level_is_refuted(model):
    model.save("m.json")
    text = Path("m.json").read_text()
    Path("m.json").write_text(text.replace(repr(model.level), repr(2 * model.level)))
    outcome = roa.load("m.json").verify()
    assert not outcome and abs(outcome.counterexample[0]) >= 0.99


def test_only_a_claim_that_holds_is_exported(model):
    monitor = pickle.loads(pickle.dumps(model)).export("code")
    assert monitor.files == [Path("code/roa_monitor.h"), Path("code/roa_monitor.c")]
    assert 0.999 * model.level < monitor.level < model.level and monitor.files[1].exists()
    with pytest.raises(roa.Error, match='language must be "c" or "rust"'):
        model.export("code", language="ada")
    model.save("m.json")
    text = Path("m.json").read_text()
    Path("m.json").write_text(text.replace(repr(model.level), repr(2 * model.level)))
    with pytest.raises(roa.Error, match="could not be proved"):
        roa.load("m.json").export("false")
    assert not Path("false").exists()


def test_saving_keeps_what_was_there(model, learned, same):
    learned.save("out")
    learned.save("out")
    assert not Path("out/earlier").exists() and roa.load("out").summary == learned.summary
    model.save("out")
    assert same(Path("out"), model) and same(Path("out/earlier/1"), learned)
    assert Path("out/earlier/1/experiments/0001.csv").exists()
    Path("mine").mkdir()
    for name, place in (("mine/report.html", "mine"), ("mine/data.json", "mine/data.json")):
        Path(name).write_text("mine")
        with pytest.raises(roa.Error):
            model.save(place)
        assert Path(name).read_text() == "mine"


def test_a_model_never_saves_its_successor():
    first = roa.certify("cubic", out="out")
    roa.certify(TEXT, out="out")
    with pytest.raises(roa.Error, match="json"):
        first.save("copy")
    first.save("first.json")
    assert roa.load("first.json").level == first.level


def test_a_temporary_folder_goes_with_its_model():
    model = roa.certify(TEXT)
    folder, copy = model.folder, pickle.loads(pickle.dumps(model))
    assert (folder / "report.html").exists() and copy.V([1, 1]) == model.V([1, 1])
    del model
    gc.collect()
    assert not folder.exists() and copy.summary["evidence"] == "proved"


def test_plots_show_the_states_and_the_runs(model, learned):
    assert ElementTree.fromstring(model._repr_svg_()).tag.endswith("svg")
    assert model.plot("b").svg == model.plot(1, "a").svg != model.plot().svg
    bare = len(learned.plot(runs=False).svg)
    assert min(len(each.plot().svg) for each in (learned, roa.load(learned.folder))) > bare
    with pytest.raises(roa.Error, match="no state 'c'"):
        model.plot("c")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_take_large_batches(model):
    points = np.zeros((50_000, 2))
    assert model.contains(points).all()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(model.contains, [points]).get(timeout=20).all()


def test_a_header_in_another_unit_is_refused():
    model = roa.certify(TEXT.replace('name = "a"', 'name = "a"\nunit = "A"'))
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.contains({"a [amps]": 0.2, "b": 0})
        for points in ({"a [kA]": 0.2, "b": 0}, pd.DataFrame({"a [kA]": [0.2], "b": [0]})):
            with pytest.raises(roa.Error, match="is in `kA`, but the state `a` is in `A`"):
                copy.contains(points)


def test_a_voltage_is_never_taken_for_a_speed_in_silence():
    model = roa.certify(TEXT.replace('name = "a"', 'name = "a"\ncolumn = "speed"'))
    points = {"A": 0.1, "speed": 1.5, "b": 0}
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert not copy.contains(points)
    alone = roa.load(model.folder / "model.json")
    for copy in (alone, pickle.loads(pickle.dumps(alone))):
        with pytest.raises(roa.Error, match="may mean column 2 `speed`"):
            copy.contains(points)
        with pytest.warns(UserWarning, match="`a` is read from column 1 `A`") as caught:
            assert copy.contains({"A": 0.1, "b": 0})
        assert caught[0].filename == __file__


def test_predict_takes_its_times_from_the_problem_or_the_model():
    fast = '[[state]]\nname = "x"\nrange = [-1, 1]\nrate = "-3000*x"\n'
    t, x = roa.certify(fast).predict(0.5)
    assert (t[1], t[-1]) == (1e-5, 0.003)
    assert x[:, 0] == pytest.approx(0.5 * np.exp(-3000 * t), abs=1e-6)
    model = roa.certify(fast + "[experiments]\ndt = 1e-4\nhorizon = 1e-3\n")
    assert len(pickle.loads(pickle.dumps(model)).predict(0.5).t) == 11


def test_errors_name_arguments_and_no_flags():
    with pytest.raises(roa.Error, match="nothing to simulate.*data=.*simulator=") as caught:
        roa.learn('[[state]]\nname = "x"\nrange = [-1, 1]\n')
    assert "--" not in str(caught.value)
