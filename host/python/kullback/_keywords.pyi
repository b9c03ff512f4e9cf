from collections.abc import Mapping
from typing import Any, TypedDict

from kullback._options import Truncation

class _ModelKeywords(TypedDict, total=False):
    exposure: Any
    base: float | None
    truncate: Truncation | None
    bins: int | None
    device: str
    threads: int | None

class SweepKeywords(_ModelKeywords, total=False):
    paired: bool
    top: int | None
    keep_divergences: bool | None
    client: Any

class _FittingKeywords(_ModelKeywords, total=False):
    fixed: Mapping[str, float] | None
    confidence: float

class RankKeywords(_FittingKeywords, total=False):
    rank_by: str

class FitKeywords(_FittingKeywords, total=False):
    client: Any
