"""Families that users define by a formula."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kullback import _core, _options
from kullback._options import Truncation

if TYPE_CHECKING:
    from kullback._core import Definition


class DefinedFamily(str):
    """A family from `define`. As a string it is its name, and it goes wherever a name does."""

    formula: str
    parameters: dict[str, tuple[float, float]]
    """Each one's domain, without its ends."""
    support: tuple[float, float]
    discrete: bool
    normalised: bool
    cdf: str | None
    start: dict[str, float]

    @property
    def name(self) -> str:
        return str.__str__(self)

    def _definition(self) -> Definition:
        domains = [(name, *ends) for name, ends in self.parameters.items()]
        stated = self.support, self.discrete, self.name, self.normalised, self.cdf
        return self.formula, domains, *stated, list(self.start.items())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DefinedFamily):
            return self._definition() == other._definition()
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __repr__(self) -> str:
        return f"<DefinedFamily: {self.name}({', '.join(self.parameters)}), {self.formula}>"


def engine_name(family: object, role: str = "family") -> str:
    """What this process's engine knows a family by. A worker compiles a defined one afresh."""
    if isinstance(family, DefinedFamily):
        return _core.define(*family._definition())
    return _options.text(family, role)


def _ends(ends: Truncation, name: str) -> tuple[float, float]:
    found = _options.closed_range(ends, name)
    if found is None:
        raise ValueError(f"{name} must be (lower, upper), not None")
    return found


def _formula(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise ValueError(f"{name} must be text, such as 'exp(-rate * x)', not {text!r}")
    return text


def define(
    formula: str,
    parameters: Mapping[str, Truncation],
    support: Truncation | None = None,
    discrete: bool = False,
    *,
    name: str | None = None,
    normalised: bool = False,
    cdf: str | None = None,
    start: Mapping[str, float] | None = None,
) -> DefinedFamily:
    """Return the family whose mass or density at `x` is the formula, up to a constant factor.

    Args:
        formula: Such as "lambda^x / gamma(x + 1)^nu".
        parameters: Each one's open domain, as (lower, upper). None is an infinite end.
        support: (lower, upper), with its finite ends. By default all numbers or, if the family is
            discrete, the whole ones from 0 up.
        discrete: Whether the outcomes are whole numbers.
        name: What results and charts call it; by default "formula".
        normalised: Whether it sums or integrates to 1 as it stands, which saves finding its total.
        cdf: A formula for P(X <= x), which makes bins quicker. This and `normalised` are checked
            on some candidates and on the best.
        start: Where a fit starts. With every parameter here, it looks for no other minimum.

    >>> import kullback as kb
    >>> counts = kb.define("mean^x / gamma(x + 1)", {"mean": (0, None)}, discrete=True)
    >>> kicks = kb.Counts([0, 1, 2, 3, 4], [109, 65, 22, 3, 1])
    >>> round(kb.fit(kicks, counts).parameters["mean"], 4)
    0.61
    """
    if not isinstance(parameters, Mapping):
        raise ValueError(f"parameters must map names to (lower, upper), not be {parameters!r}")
    family = DefinedFamily("formula" if name is None else _options.text(name, "name"))
    family.formula = _formula(formula, "the formula")
    family.parameters = {
        _options.text(key, "a parameter"): _ends(ends, f"the domain of {key}")
        for key, ends in parameters.items()
    }
    family.discrete = _options.flag(discrete, "discrete")
    usual = 0 if family.discrete else None, None
    family.support = _ends(usual if support is None else support, "support")
    family.normalised = _options.flag(normalised, "normalised")
    family.cdf = None if cdf is None else _formula(cdf, "cdf")
    family.start = dict(_options.named_numbers(start, "start"))
    engine_name(family)
    return family
