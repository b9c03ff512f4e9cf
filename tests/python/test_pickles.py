"""Pickles outlive the layout of the package."""

import pickle
import pickletools

import numpy as np
import pytest

import kullback as kb
from kullback import _pickles
from support import CALLS, ROOT

STORED = ROOT / "tests" / "golden" / "results-0.1.0.pickle"


def reopened(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("then", [lambda value: value, reopened], ids=["as stored", "saved again"])
def test_the_results_of_0_1_0_open_whole(then):
    stored = then(pickle.loads(STORED.read_bytes()))
    rows = kb.Counts([0, 1, 2], [[6, 3, 1], [1, 2, 2]])
    fresh = {
        "sweep": kb.sweep(CALLS, "poisson", {"lambda": "4:16:0.1"}),
        "fit": kb.fit(CALLS, "poisson"),
        "binned": kb.fit(kb.Bins([0, 1, 2, 4, 8], [5, 9, 7, 2]), "weibull"),
        "fits": kb.fit(rows, "poisson"),
        "sweeps": kb.sweep(rows, "poisson", {"lambda": [0.5, 1.2]}),
        "ranking": kb.rank(CALLS),
        "model": kb.Model("gamma", {"shape": 3, "rate": 2}),
        "neighbours": kb.nearest([[9, 1], [1, 9], [8, 2]], k=1),
    }
    assert stored.keys() == fresh.keys()
    for name, value in stored.items():
        assert type(value) is type(fresh[name])
        assert repr(value)
        # Every field and property that a new result has.
        for field in dir(fresh[name]):
            assert field.startswith("_") or hasattr(value, field), f"{name}.{field}"

    assert stored["sweep"].best == pytest.approx({"lambda": 10.7})
    np.testing.assert_allclose(stored["sweep"].divergences, fresh["sweep"].divergences, 1e-9)
    assert stored["fit"].to_scipy().mean() == pytest.approx(10.71)
    assert stored["binned"].parameters == pytest.approx(fresh["binned"].parameters)
    assert stored["ranking"]["zero_inflated_poisson"].model.family == "poisson"
    assert stored["ranking"].to_frame().index[0] == "poisson"
    assert stored["fits"].to_frame()["lambda"].tolist() == pytest.approx([0.5, 1.2])
    assert [each.best["lambda"] for each in stored["sweeps"]] == [0.5, 1.2]
    assert stored["model"] == fresh["model"]
    assert stored["neighbours"].indices.ravel().tolist() == [2, 0, 0]
    for drawn in (
        *(stored[name] for name in ("sweep", "fit", "binned", "ranking")),
        *stored["fits"],
    ):
        assert "</svg>" in drawn.plot().svg


def test_a_pickle_names_only_public_classes():
    others = [kb.Counts([0, "1+"], [1, 2]), kb.Bins([0, 1], [2]), kb.Density([0, 1], [1, 1])]
    others += [kb.Chart("<svg/>"), kb.devices(), kb.measures(), kb.families()]
    others += [kb.significance([1, 2], [2, 1]), kb.drift([1, 2], [2, 1])]
    others += [kb.define("p^x", {"p": (0, 1)}, discrete=True)]
    others += [(fitted := kb.fit(CALLS, "poisson")).quantile(0.5), fitted.test()]
    swept = kb.sweep(CALLS, "poisson", {"lambda": [10, 11]}, top=1)
    others += [swept.top, swept.top[0], kb.Censored([1], [2])]
    pickled = pickle.dumps([pickle.loads(STORED.read_bytes()), others], protocol=2)
    named = {name for code, name, _ in pickletools.genops(pickled) if code.name == "GLOBAL"}
    classes = {name for name in kb.__all__ if isinstance(getattr(kb, name), type)}
    ours = {name for name in named if name.startswith("kullback")}
    assert ours == {f"kullback {name}" for name in classes - {"NearestIndex"}}
    assert repr(reopened(others)) == repr(others)


def test_a_pickle_of_a_later_version_is_refused(monkeypatch):
    values = pickle.loads(STORED.read_bytes()).values()
    with monkeypatch.context() as later:
        later.setattr(_pickles, "VERSION", _pickles.VERSION + 1)
        pickles = [pickle.dumps(value) for value in values]
    for each in pickles:
        with pytest.raises(pickle.UnpicklingError, match="newer kullback"):
            pickle.loads(each)
