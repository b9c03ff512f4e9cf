"""The best few candidates of a sweep."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback._grid import Axes, make_grid, on_host
from kullback._host_arrays import Doubles
from kullback._results import assignments, figure


@dataclass(frozen=True)
class Candidate:
    """One of a sweep's `top`."""

    parameters: dict[str, float]
    divergence: float
    index: int
    """Into the sweep's flattened `divergences`."""


@dataclass(frozen=True, eq=False, repr=False)
class Top:
    """A sweep's best candidates, best first, as arrays. Indexing gives a `Candidate`.

    In a batch they have a leading axis of data sets, and one that failed has NaN and the index -1.
    """

    parameters: dict[str, Doubles]
    divergences: Doubles
    indices: NDArray[np.int64]

    @property
    def ndim(self) -> int:
        return self.indices.ndim

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, key: Any) -> Any:
        chosen = {name: values[key] for name, values in self.parameters.items()}
        if np.ndim(self.indices[key]) > 0:
            return Top(chosen, self.divergences[key], self.indices[key])
        numbers = {name: float(value) for name, value in chosen.items()}
        return Candidate(numbers, float(self.divergences[key]), int(self.indices[key]))

    def __iter__(self) -> Iterator[Any]:
        return (self[place] for place in range(len(self)))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with a row for each candidate, under its rank from 1."""
        import pandas as pd

        places: Any = pd.RangeIndex(1, self.indices.shape[-1] + 1, name="rank")
        if self.ndim > 1:
            places = pd.MultiIndex.from_product([range(len(self)), places], names=["set", "rank"])
        columns = self.parameters | {"divergence": self.divergences, "index": self.indices}
        return pd.DataFrame({name: each.ravel() for name, each in columns.items()}, index=places)

    def __repr__(self) -> str:
        if self.ndim > 1:
            return f"<Top: {self.indices.shape[1]} candidates for each of {len(self)} data sets>"
        lines = [
            f"{rank}. {assignments(each.parameters)}: {figure(each.divergence)}"
            for rank, each in enumerate(self[:10], 1)
        ]
        lines += [f"… and {len(self) - 10} more"] * (len(self) > 10)
        return "\n  ".join(["<Top:", *lines]) + ">"


def top_of(found: dict[str, Any], axes: Axes, paired: bool) -> Top:
    """From the engine's "indices" and "divergences"."""
    indices = found["indices"]
    values = make_grid(on_host(axes), paired).candidates(indices.ravel())
    parameters = dict(zip(axes, values.reshape(len(axes), *indices.shape), strict=True))
    return Top(parameters, found["divergences"], indices)
