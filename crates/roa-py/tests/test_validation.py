from pathlib import Path

import numpy as np
import pytest
from plant import exact, simulate

import roa


def narrower(start, dt, horizon):
    """x' = -x + 4 x^3, which returns only from (-0.5, 0.5)."""
    t = np.arange(0, horizon, dt)
    return t, exact(2 * start[0], t) / 2


def test_the_true_system_passes_and_another_refutes_the_region(learned):
    validation = learned.validate(simulator=simulate, runs=20)
    assert validation and validation.inside == (20, 0, 0) and validation.outside == (0, 0, 0)
    assert validation.failure_bound == pytest.approx(1 - 0.05 ** (1 / 20))
    refuted = learned.validate(simulator=narrower, runs=20, seed=1)
    lost = [trial["state"][0] for trial in refuted.trials if trial["verdict"] == "escaped"]
    assert not refuted and len(lost) == refuted.inside.lost and min(np.abs(lost)) > 0.5
    assert "The region is wrong" in str(refuted)


def test_logs_must_be_held_out_files(learned):
    run = simulate([0.4], 0.1, 6, 99)
    np.savetxt("spare.csv", np.transpose(run), delimiter=",", header="t,x", comments="")
    assert learned.validate(data=Path("spare.csv")).inside.returned == 1
    with pytest.raises(roa.Error, match="not held out"):
        learned.validate(data=[learned.folder / "experiments/0001.csv"])
    with pytest.raises(roa.Error, match="paths"):
        learned.validate(data=["spare.csv", run])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "with simulator="), ({"runs": -1}, "runs must be"), ({"data": []}, "paths")],
)
def test_a_bad_request_is_explained(learned, options, cause):
    with pytest.raises(roa.Error, match=cause):
        learned.validate(**options)


def test_a_model_never_validates_its_successor():
    first = roa.certify("cubic", out="out")
    roa.certify({"state": [{"name": "x", "range": [-1, 1], "rate": "-x"}]}, out="out")
    with pytest.raises(roa.Error, match="none holds this model"):
        first.validate()
