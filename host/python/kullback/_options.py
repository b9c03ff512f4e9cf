"""Options, given the types that the engine takes. The engine checks their values."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from kullback import _core

if TYPE_CHECKING:
    from kullback._core import ModelOptions, Parameters, Placement

Truncation = tuple[float | None, float | None]
Argument = TypeVar("Argument")


def number(value: Any, name: str) -> float:
    # PyTorch 2.11 cannot trace getattr on an integer that varies between compiled calls.
    if not isinstance(value, int) and getattr(value, "requires_grad", False):
        raise ValueError(f"{name} must be a number, and gets no gradient")
    try:
        if not isinstance(value, str):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"{name} must be a number, not {value!r}")


def integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be an integer, not {value!r}") from None


def positive_integer(value: Any, name: str) -> int:
    if not 1 <= integer(value, name) < 2**31:
        raise ValueError(f"{name} must be from 1 to {2**31 - 1}, not {value}")
    return operator.index(value)


def seed(value: Any) -> int:
    if not 0 <= integer(value, "seed") < 2**64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, not {value}")
    return operator.index(value)


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a name, not {value!r}")
    return value


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def logarithm_base(base: object) -> float | None:
    return None if base is None else number(base, "base")


def named_numbers(values: Mapping[str, float] | None, name: str) -> Parameters:
    if values is None:
        return ()
    if not isinstance(values, Mapping):
        raise ValueError(f"{name} must map parameters' names to numbers, not be {values!r}")
    return [(text(key, "a parameter"), number(value, key)) for key, value in values.items()]


def closed_range(truncate: Truncation | None, name: str = "truncate") -> tuple[float, float] | None:
    if truncate is None:
        return None
    try:
        lower, upper = truncate
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be (lower, upper), not {truncate!r}") from None
    return (
        -math.inf if lower is None else number(lower, name),
        math.inf if upper is None else number(upper, name),
    )


def model_options(
    measure: str, base: float | None, truncate: Truncation | None, bins: int | None
) -> ModelOptions:
    count = None if bins is None else positive_integer(bins, "bins")
    return text(measure, "measure"), logarithm_base(base), closed_range(truncate), count


class Scoring(NamedTuple):
    """How two histograms are compared."""

    measure: str
    base: float | None
    pseudocount: float
    p_logits: bool = False
    q_logits: bool = False
    temperature: float = 1.0

    @property
    def logits(self) -> tuple[bool, bool]:
        return self.p_logits, self.q_logits

    def weights_among(self, arguments: Sequence[Argument]) -> list[Argument]:
        """Those of p and q that do not hold logits."""
        return [each for each, logits in zip(arguments, self.logits, strict=False) if not logits]


def logit_sides(logits: object) -> tuple[bool, bool]:
    if isinstance(logits, str):
        if logits in ("p", "q"):
            return logits == "p", logits == "q"
    elif isinstance(logits, (bool, np.bool_)):
        return bool(logits), bool(logits)
    raise ValueError(f'logits must be True, False, "p" or "q", not {logits!r}')


def scoring(
    measure: str,
    base: float | None,
    pseudocount: float,
    logits: object = False,
    temperature: float = 1.0,
) -> Scoring:
    # Values that have their types already are the rule, and are spared a call each.
    return Scoring(
        measure if type(measure) is str else text(measure, "measure"),
        base if base is None else number(base, "base"),
        pseudocount if type(pseudocount) is float else number(pseudocount, "pseudocount"),
        *((logits, logits) if type(logits) is bool else logit_sides(logits)),
        temperature if type(temperature) is float else number(temperature, "temperature"),
    )


class Target(NamedTuple):
    """The device and thread count of a call."""

    device: str
    threads: int | None

    def placement(self, stream: int | None = None) -> Placement:
        threads = 0 if self.threads is None else positive_integer(self.threads, "threads")
        return str(self.device), threads, stream


def set_threads(threads: int | None) -> int | None:
    """Set the CPU threads of calls that name no count, and return the previous setting.

    None follows `OMP_NUM_THREADS`, the affinity mask and the container's CPU quota.

    >>> import kullback as kb
    >>> previous = kb.set_threads(2)
    >>> kb.set_threads(previous)
    2
    """
    count = 0 if threads is None else positive_integer(threads, "threads")
    return _core.set_threads(count) or None


def set_memory_limit(size: int | None) -> int | None:
    """Limit the bytes that a call or an index works in, and return the previous setting.

    It holds for all work on a GPU, and for `pairwise` and `nearest` on the CPU. Larger calls run in
    tiles. None follows the memory that is free. Either frees the GPU memory of earlier calls.

    >>> import kullback as kb
    >>> previous = kb.set_memory_limit(2**30)
    >>> kb.set_memory_limit(previous)
    1073741824
    """
    if size is not None and not 1 <= integer(size, "the memory limit") < 2**63:
        raise ValueError(f"the memory limit must be a positive number of bytes, not {size}")
    return _core.set_memory_limit(0 if size is None else operator.index(size)) or None
