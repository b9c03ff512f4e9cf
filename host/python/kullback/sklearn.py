"""Exact neighbour graphs for scikit-learn, which this module needs."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from kullback._options import positive_integer
from kullback._pairs import NearestIndex

__all__ = ["NeighborsTransformer"]


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn histograms into the sparse graph of their nearest fitted rows.

    It stands in for `KNeighborsTransformer`, before an estimator with `metric="precomputed"`.
    Without a pseudocount, an empty row counts as one that shares a bin only with other empty rows.

    Args:
        n_neighbors: For each row. As in scikit-learn, "distance" adds one, since a fitted row is
            its own neighbour.
        mode: "distance" stores the divergences, and "connectivity" ones.
        measure: A name from `kullback.measures()`. The other arguments are those of `nearest`.

    >>> from kullback.sklearn import NeighborsTransformer
    >>> graph = NeighborsTransformer(n_neighbors=1).fit_transform([[9, 1], [1, 9], [8, 2]])
    >>> graph.toarray().round(2)
    array([[0.  , 0.  , 0.1 ],
           [0.  , 0.  , 0.52],
           [0.1 , 0.  , 0.  ]])
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        mode: Literal["distance", "connectivity"] = "distance",
        measure: str = "js_distance",
        base: float | None = None,
        pseudocount: float = 0.0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.measure = measure
        self.base = base
        self.pseudocount = pseudocount
        self.device = device
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _histograms(self, X: Any, reset: bool) -> Any:
        rows = validate_data(
            self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=reset
        )
        check_non_negative(rows, type(self).__name__)
        if self.pseudocount:
            return rows
        is_empty = (np.asarray(rows.sum(axis=1)).reshape(-1, 1) == 0).astype(rows.dtype)
        if sparse.issparse(rows):
            return sparse.hstack([rows, sparse.csr_array(is_empty)], format="csr")
        return np.hstack([rows, is_empty])

    def _count(self) -> int:
        if self.mode not in ("distance", "connectivity"):
            raise ValueError(f'mode must be "distance" or "connectivity", not {self.mode!r}')
        return positive_integer(self.n_neighbors, "n_neighbors") + (self.mode == "distance")

    def fit(self, X: Any, y: Any = None) -> NeighborsTransformer:
        """Index the rows of X, which may be sparse."""
        self._count()
        self.index_ = NearestIndex(
            self._histograms(X, reset=True),
            self.measure,
            base=self.base,
            pseudocount=self.pseudocount,
            device=self.device,
            threads=self.threads,
        )
        self.n_samples_fit_ = self._n_features_out = len(self.index_)
        return self

    def transform(self, X: Any) -> Any:
        """Return a CSR graph with a column for each fitted row, the nearest stored first."""
        check_is_fitted(self)
        rows, count = self._histograms(X, reset=False), self._count()
        if count > self.n_samples_fit_:
            raise ValueError(
                f"n_neighbors={self.n_neighbors} needs {count} fitted rows in the mode "
                f"{self.mode!r}, but n_samples_fit = {self.n_samples_fit_}"
            )
        values, indices = self.index_.search(rows, count)
        stored = values.ravel() if self.mode == "distance" else np.ones(values.size, values.dtype)
        as_array = get_config().get("sparse_interface") == "sparray"
        return (sparse.csr_array if as_array else sparse.csr_matrix)(
            (stored, indices.ravel(), np.arange(0, values.size + 1, count)),
            shape=(len(values), self.n_samples_fit_),
        )
