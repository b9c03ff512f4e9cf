"""Stored types, logits, temperature, mask and check on arrays that have no gradients."""

import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from ml_dtypes import bfloat16
from scipy import special

import kullback as kb
from support import histograms

P, Q = 3 * np.log(histograms(6, 11)), 3 * np.log(histograms(6, 11, seed=1))
MASK = np.array([1, 0, 1, 1, 0, 1], bool)


def shares(logits, temperature=1):
    return special.softmax(logits / temperature, axis=-1)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        (bfloat16, bfloat16, np.float32),
        (np.float16, bfloat16, np.float32),
        (np.float32, np.float16, np.float32),
        (np.float64, bfloat16, np.float64),
        (np.uint8, np.int64, np.float64),
        (np.int16, np.float32, np.float64),
        (bool, np.uint32, np.float64),
    ],
)
def test_types_are_read_in_place(left, right, result):
    p = (1 + 9 * histograms(8, 9001)).astype(left)[::-1]
    q = np.asfortranarray((1 + 9 * histograms(8, 9001, seed=1)).astype(right))
    tracemalloc.start()
    found = kb.divergence(p, q)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < p.size
    assert found.dtype == result
    exact = kb.divergence(p.astype(float), q.astype(float), device="reference")
    np.testing.assert_allclose(found, exact, rtol=1e-5 if result == np.float32 else 1e-12)


@pytest.mark.parametrize("logits", [True, "p", "q"])
def test_every_call_takes_logits_on_either_side(logits):
    p, q = shares(P, 2), shares(Q, 2)
    given = (p if logits == "q" else P), (q if logits == "p" else Q)
    options = {"logits": logits, "temperature": 2}
    for call in (
        kb.divergence,
        kb.pairwise,
        lambda p, q, **more: kb.nearest(p, q, 3, "kl", **more).values,
        lambda p, q, **more: kb.NearestIndex(q, **more).search(p, 3).values,
        lambda p, q, **more: kb.divergence(da.from_array(p, 4), q, **more).compute(),
        lambda p, q, **more: kb.pairwise(da.from_array(p, 4), q, **more).compute(),
    ):
        np.testing.assert_allclose(call(*given, **options), call(p, q), rtol=1e-10)
    np.testing.assert_allclose(kb.entropy(P, logits=True, temperature=2), kb.entropy(p))


def test_a_bin_that_one_side_lacks_is_empty_in_its_own_way():
    found = kb.divergence({"a": 1, "b": 1}, {"c": 0.0, "b": 0.0}, "total_variation", logits="q")
    assert found == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (lambda value=value: kb.divergence(P, Q, logits=value), "logits must be")
            for value in (1, None, "both", "P", (False, True))
        ),
        (lambda: kb.entropy(P, logits="q"), "no q"),
        (lambda: kb.pairwise(P, logits="p"), "one set of rows"),
        (lambda: kb.nearest(P, k=1, logits="q"), "one set of rows"),
        (lambda: kb.divergence(P, Q, logits=True, temperature=0), "temperature must be positive"),
        (lambda: kb.divergence(shares(P), shares(Q), temperature=2), "divides logits"),
        (lambda: kb.divergence(P, Q, logits=True, mask=P > 0), r"result's shape, \(6,\)"),
        (lambda: kb.divergence(P, Q, logits=True, check=0), "check must be True or False"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_mask_leaves_rows_unread_in_every_kind_of_array():
    expected = np.where(MASK, kb.divergence(P, Q, logits=True), 0)
    p = np.where(MASK[:, None], P, np.nan)
    frame = pd.DataFrame(p, index=list("abcdef"))
    for left, right, mask, axis in (
        (p, Q, MASK, -1),
        (p.T, Q.T, MASK.astype(int).tolist(), 0),
        (p.reshape(2, 3, 11), Q.reshape(2, 3, 11), np.asfortranarray(MASK.reshape(2, 3)), -1),
        (da.from_array(p, 4), Q, MASK, -1),
        (p, Q, da.from_array(MASK, 4), -1),
        (frame, Q, pd.Series(MASK, frame.index)[::-1], 1),
    ):
        found = kb.divergence(left, right, logits=True, mask=mask, axis=axis)
        np.testing.assert_array_equal(np.ravel(found), expected)
    assert kb.entropy(p[1], logits=True, mask=False) == 0
    np.testing.assert_array_equal(np.isnan(kb.divergence(p, Q, logits=True, check=False)), ~MASK)
