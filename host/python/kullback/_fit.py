"""Fits and rankings of families."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import ArrayLike

from kullback import _cluster, _core, _options
from kullback._data import Data, DataSets, MaybeBatch
from kullback._exposure import with_exposure
from kullback._fit_results import Fit, FitBatch, Ranking
from kullback._formulas import engine_name
from kullback._model_jobs import FitJob
from kullback._options import Target, Truncation
from kullback._results import with_request

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from kullback._core import Fields
    from kullback._keywords import FitKeywords, RankKeywords


@overload
def fit(
    data: MaybeBatch, family: str, measure: str = ..., **options: Unpack[FitKeywords]
) -> Any: ...
@overload
def fit(
    data: ArrayLike, family: str, measure: str = ..., **options: Unpack[FitKeywords]
) -> Fit: ...
def fit(
    data: Data,
    family: str,
    measure: str = "kl",
    *,
    fixed: Mapping[str, float] | None = None,
    exposure: Any = None,
    base: float | None = None,
    truncate: Truncation | None = None,
    bins: int | None = None,
    confidence: float = 0.95,
    device: str = "auto",
    threads: int | None = None,
    client: Any = None,
) -> Any:
    """Find the parameters of least divergence, and return a `Fit`, or a `FitBatch` for a batch.

    Under "kl" this is maximum likelihood. `fixed` holds parameters at given values, as `n` always
    must be, and `confidence` is the level of the intervals. The other arguments are those of
    `sweep`, and a `client` shares out the data sets of a batch.

    >>> import kullback as kb
    >>> kicks = kb.Counts([0, 1, 2, 3, 4], [109, 65, 22, 3, 1])
    >>> fitted = kb.fit(kicks, "poisson")
    >>> round(fitted.parameters["lambda"], 4), round(fitted.standard_errors["lambda"], 4)
    (0.61, 0.0552)
    """
    sets = with_exposure(data, exposure)
    usual_model = fixed is None and base is None and truncate is None and bins is None
    one_here = sets.is_single_on_host and threads is None and client is None
    typed = type(family) is type(measure) is type(device) is str and type(confidence) is float
    if usual_model and one_here and typed:
        # Nothing needs converting, which would take as long as a small fit does.
        options = measure, None, None, None
        found = _core.fit(sets.parts, family, options, (), confidence, (device, 0, None))
        found["confidence"], found["_asked"] = confidence, ((), None, device, None)
        result = Fit(with_request(found, sets, family, options))
    else:
        family = _options.text(family, "family")
        job = FitJob(_options.model_options(measure, base, truncate, bins), fixed, confidence)
        target = Target(device, threads)
        if client is None:
            found = job.run(sets, family, target)
        else:
            found = _cluster.fit(client, job, sets.on_host(), family, target)
        if sets.is_batch:
            return FitBatch(job.described(found, sets, family, target))
        result = Fit(job.described(found, sets, family, target))
    if not result.converged:
        warnings.warn(f"the fit of {family} did not converge: {result.message}", RuntimeWarning, 2)
    if result.warning:
        warnings.warn(result.warning, RuntimeWarning, 2)
    return result


@overload
def rank(
    data: MaybeBatch,
    families: str | Iterable[str] | None = ...,
    measure: str = ...,
    **options: Unpack[RankKeywords],
) -> Any: ...
@overload
def rank(
    data: ArrayLike,
    families: str | Iterable[str] | None = ...,
    measure: str = ...,
    **options: Unpack[RankKeywords],
) -> Ranking: ...
def rank(
    data: Data,
    families: str | Iterable[str] | None = None,
    measure: str = "kl",
    *,
    fixed: Mapping[str, float] | None = None,
    exposure: Any = None,
    base: float | None = None,
    truncate: Truncation | None = None,
    bins: int | None = None,
    confidence: float = 0.95,
    rank_by: str = "bic",
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Fit several families, and return a `Ranking`: by "bic" or "aic", else by divergence.

    `families` holds names and defined families, or is "discrete" or "continuous". By default whole
    numbers from 0 up are counts, unless they are clearly likelier as rounded measurements. A fixed
    parameter applies to each family that has it. A batch gives a list of rankings, or a dict of
    them if it was a dict or a groupby.

    >>> import kullback as kb
    >>> kicks = kb.Counts([0, 1, 2, 3, 4], [109, 65, 22, 3, 1])
    >>> [each.family for each in kb.rank(kicks, ["geometric", "poisson"])]
    ['poisson', 'geometric']
    """
    sets = with_exposure(data, exposure).on_host()
    job = FitJob(_options.model_options(measure, base, truncate, bins), fixed, confidence)
    asked = [families] if isinstance(families, str) else () if families is None else families
    names = {engine_name(each, "a family"): each for each in asked}
    if families is not None and not names:
        raise ValueError("rank: families is empty; pass None for the default ones")

    target = Target(device, threads)

    def ranking(
        own: DataSets, fits: dict[str, Fields], skipped: dict[str, str], warning: str
    ) -> Ranking:
        # A fit to rounded measurements brings its own truncation.
        ranked = [
            Fit(job.described(dict(found), own, names.get(name, name), target) | found)
            for name, found in fits.items()
        ]
        reasons = {names.get(name, name): reason for name, reason in skipped.items()}
        return Ranking(tuple(ranked), reasons, warning or None)

    found = job.rank(sets, list(names), _options.text(rank_by, "rank_by"), target)
    if not sets.is_batch:
        return ranking(sets, *found[0])
    rankings = [ranking(sets.single(row), *each) for row, each in enumerate(found)]
    by_key = isinstance(sets.labels, list)
    return dict(zip(sets.labels, rankings, strict=True)) if by_key else rankings
