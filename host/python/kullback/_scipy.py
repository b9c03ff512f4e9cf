"""Models as `scipy.stats` distributions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from scipy import stats

from kullback._catalogue import families
from kullback._formulas import DefinedFamily
from kullback._options import closed_range


def _negative_binomial(v: Mapping[str, float]) -> Any:
    return stats.nbinom(v["r"], v["p"] if "p" in v else v["r"] / (v["r"] + v["mean"]))


_EQUIVALENTS: dict[str, Callable[[Mapping[str, float]], Any]] = {
    "poisson": lambda v: stats.poisson(v["lambda"]),
    "binomial": lambda v: stats.binom(int(v["n"]), v["p"]),
    "geometric": lambda v: stats.geom(v["p"], loc=-1),
    "negative_binomial": _negative_binomial,
    "beta_binomial": lambda v: stats.betabinom(int(v["n"]), v["alpha"], v["beta"]),
    "logseries": lambda v: stats.logser(v["p"]),
    "normal": lambda v: stats.norm(v["mu"], v["sigma"]),
    "exponential": lambda v: stats.expon(scale=1 / v["rate"]),
    "gamma": lambda v: stats.gamma(v["shape"], scale=1 / v["rate"]),
    "lognormal": lambda v: stats.lognorm(v["sigma"], scale=math.exp(v["mu"])),
    "weibull": lambda v: stats.weibull_min(v["shape"], scale=v["scale"]),
    "logistic": lambda v: stats.logistic(v["location"], v["scale"]),
    "cauchy": lambda v: stats.cauchy(v["location"], v["scale"]),
    "student_t": lambda v: stats.t(v["df"], v["location"], v["scale"]),
    "loglogistic": lambda v: stats.fisk(v["shape"], scale=v["scale"]),
    "pareto": lambda v: stats.pareto(v["shape"], scale=v["minimum"]),
    "gumbel": lambda v: stats.gumbel_r(v["location"], v["scale"]),
    "gev": lambda v: stats.genextreme(-v["shape"], v["location"], v["scale"]),
    "generalized_pareto": lambda v: stats.genpareto(v["shape"], v["threshold"], v["scale"]),
    "beta": lambda v: stats.beta(v["alpha"], v["beta"]),
    "lomax": lambda v: stats.lomax(v["shape"], scale=v["scale"]),
    "burr": lambda v: stats.burr12(v["c"], v["d"], scale=v["scale"]),
    "laplace": lambda v: stats.laplace(v["location"], v["scale"]),
    "zeta": lambda v: stats.zipf(v["alpha"]) if v.get("minimum", 1) == 1 else None,
}


def _generic(model: Any, lower: float, upper: float) -> Any:
    defined = isinstance(model.family, DefinedFamily)
    if model.family.discrete if defined else families()[model.family].discrete:
        base, mass = stats.rv_discrete, "_pmf"
        lower = lower if defined else max(lower, 0)
        lower = lower if math.isinf(lower) else math.ceil(lower)
        upper = upper if math.isinf(upper) else math.floor(upper)
    else:
        base, mass = stats.rv_continuous, "_pdf"
    name = str(model.family)
    methods = {mass: lambda _, x: model.pdf(x), "_cdf": lambda _, x: model.cdf(x)}
    return type(name, (base,), methods)(a=lower, b=upper, name=name)()


def frozen(model: Any) -> Any:
    """The distribution that a `Model` stands for."""
    model.cdf(0)  # The engine says what is wrong with a family or its parameters.
    make = _EQUIVALENTS.get(model.family)
    known = None if make is None else make(model.parameters)
    if known is not None and model.truncate is None:
        return known
    support = getattr(model.family, "support", (-math.inf, math.inf))
    least, greatest = support if known is None else known.support()
    lower, upper = closed_range(model.truncate) or (least, greatest)
    return _generic(model, max(lower, least), min(upper, greatest))
