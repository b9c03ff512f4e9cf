"""Sweeps over a grid of candidates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import ArrayLike

from kullback import _cluster, _options
from kullback._data import Data, MaybeBatch
from kullback._exposure import with_exposure
from kullback._grid import make_grid, on_host, read_axes
from kullback._model_jobs import SweepJob
from kullback._options import Target, Truncation
from kullback._results import with_request
from kullback._sweep_results import Sweep, SweepBatch
from kullback._top import top_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from kullback._keywords import SweepKeywords

_MOST_KEPT_WITH_TOP = 1_000_000


@overload
def sweep(
    data: MaybeBatch,
    family: str,
    grid: Mapping[str, ArrayLike],
    measure: str = ...,
    **options: Unpack[SweepKeywords],
) -> Any: ...
@overload
def sweep(
    data: ArrayLike,
    family: str,
    grid: Mapping[str, ArrayLike],
    measure: str = ...,
    **options: Unpack[SweepKeywords],
) -> Sweep: ...
def sweep(
    data: Data,
    family: str,
    grid: Mapping[str, ArrayLike],
    measure: str = "kl",
    *,
    paired: bool = False,
    top: int | None = None,
    exposure: Any = None,
    base: float | None = None,
    truncate: Truncation | None = None,
    bins: int | None = None,
    keep_divergences: bool | None = None,
    device: str = "auto",
    threads: int | None = None,
    client: Any = None,
) -> Any:
    """Score every candidate against the data, and return a `Sweep`, or a `SweepBatch` for a batch.

    Args:
        data: A vector of observations, a `Counter`, `Counts`, `Bins`, `Density` or `Censored`.
            A batch is a 2-D array with a data set in each row, one of the last four with 2-D
            weights, a dict of data sets, or a groupby of one column.
        family: A name from `families()`, or a family from `define`.
        grid: Each parameter's values; the candidates are their product. A scalar fixes a
            parameter. A range such as "4:16:0.1", "1:100/500" or "1:100/500log" is never stored.
        measure: A name from `measures()` that has `fits_models`, such as "js".
        paired: Whether the arrays are one list of candidates.
        top: How many of the best candidates to keep, in the result's `top`.
        exposure: What multiplies the mean of each count, or the name of the column that holds it.
            The data sets of a batch may share one.
        base: Of the logarithm. None gives nats, and 2 gives bits.
        truncate: (lower, upper): renormalise the model over that range. None is an open end.
        bins: How many bins share out continuous observations, under any measure but "kl".
        keep_divergences: Whether to return every divergence. By default only for one data set,
            and with `top` only up to a million.
        device: "auto", "cpu", "cuda", "cuda:N" or "reference".
        threads: CPU threads for this call; see `set_threads`.
        client: A `distributed.Client` whose workers share the work.

    >>> import kullback as kb
    >>> kicks = kb.Counts([0, 1, 2, 3, 4], [109, 65, 22, 3, 1])
    >>> kb.sweep(kicks, "poisson", {"lambda": "0.1:2:0.1"})
    <Sweep: poisson(lambda=0.6) is the best of 20, kl 0.00225343 nats>
    """
    sets, axes = with_exposure(data, exposure), read_axes(grid)
    options = _options.model_options(measure, base, truncate, bins)
    count = 0 if top is None else _options.positive_integer(top, "top")
    if keep_divergences is None:
        too_many = count > 0 and make_grid(on_host(axes), bool(paired)).count > _MOST_KEPT_WITH_TOP
        keep_divergences = not sets.is_batch and not too_many
    job = SweepJob(
        _options.text(family, "family"), options, bool(paired), bool(keep_divergences), count
    )
    if client is None:
        found = job.run(sets, axes, Target(device, threads))
    else:
        found = _cluster.sweep(client, job, sets.on_host(), on_host(axes), Target(device, threads))
    result = SweepBatch if sets.is_batch else Sweep
    found["grid"], found["paired"], found["_bins"] = axes, job.paired, options[3]
    found["top"] = top_of(found["top"], axes, job.paired) if count else None
    return result(with_request(found, sets, family, options))
