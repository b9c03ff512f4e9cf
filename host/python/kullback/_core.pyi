from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Placement: TypeAlias = tuple[str, int, int | None]
Score: TypeAlias = tuple[str, float | None, float, bool, bool, float]
Range: TypeAlias = tuple[float, float] | None
Parameters: TypeAlias = Sequence[tuple[str, float]]
ColumnArgument: TypeAlias = tuple[str, NDArray[Any], int, list[str], str]
BinChoice: TypeAlias = tuple[int, list[float]]
DataPart: TypeAlias = tuple[str, Any, Any, Any]
ModelSpec: TypeAlias = tuple[str, Parameters, Range]
ModelOptions: TypeAlias = tuple[str, float | None, Range, int | None]
FitSpec: TypeAlias = tuple[
    DataPart, str, ModelOptions, Parameters, float, str, Parameters, ModelSpec, float, float, bool
]
Labels: TypeAlias = tuple[str, Sequence[str], Sequence[float], bool]
Axes: TypeAlias = Sequence[tuple[str, Any, str | None]]
Fields: TypeAlias = dict[str, Any]
Ranked: TypeAlias = tuple[dict[str, Fields], dict[str, str], str]

version: str
saved_words: int
fit_statistics: list[str]
parameter_figures: dict[str, str]

def devices() -> list[tuple[str, str, bool]]: ...
def measures() -> list[tuple[str, str, bool, bool]]: ...

Definition = tuple[
    str,
    list[tuple[str, float, float]],
    tuple[float, float],
    bool,
    str,
    bool,
    str | None,
    list[tuple[str, float]],
]

def define(
    formula: str,
    domains: list[tuple[str, float, float]],
    support: tuple[float, float],
    discrete: bool,
    name: str,
    normalised: bool,
    cdf: str | None,
    start: list[tuple[str, float]],
    /,
) -> str: ...
def families() -> list[tuple[str, str, bool, dict[str, str]]]: ...
def unit_of(measure: str, base: float | None, /) -> str: ...
def set_threads(threads: int, /) -> int: ...
def set_memory_limit(size: int, /) -> int: ...
def available_memory() -> int: ...
def plain_divergence(
    p: object,
    q: object,
    measure: str,
    base: float | None,
    pseudocount: float,
    logits: object,
    device: str,
    /,
) -> Any | None: ...
def plain_entropy(p: object, base: float | None, logits: bool, device: str, /) -> Any | None: ...
def rowwise(
    out: object,
    p: object,
    q: object,
    mask: object,
    score: Score,
    check: bool,
    where: Placement,
    p_axis: int = -1,
    q_axis: int = -1,
    saved: object = None,
    by: tuple[bool, bool] = ...,
    /,
) -> None: ...
def rowwise_backward(
    p_gradient: object,
    q_gradient: object,
    p: object,
    q: object,
    saved: object,
    by: tuple[bool, bool],
    upstream: object,
    score: Score,
    where: Placement,
    /,
) -> None: ...
def match_bins(p: Labels, q: Labels, /) -> tuple[NDArray[np.int64], tuple[int, int] | None]: ...
def match_rows(p: Labels, q: Labels, /) -> NDArray[np.int64]: ...
def are_bands(side: Labels, /) -> bool: ...
def check_bands(side: Labels, /) -> None: ...
def edges_of(side: Labels, /) -> tuple[Doubles, NDArray[np.int64]]: ...
def open_outcome(label: str, /) -> float | None: ...
def folded(name: str, /) -> bytes: ...
def readings_of(
    columns: Sequence[tuple[str, Sequence[float], Sequence[str], bool]], for_models: bool, /
) -> list[tuple[Any, ...]]: ...
def sides_of(column: str, marks: Sequence[str], /) -> list[int]: ...
def limits_in(cells: Sequence[str], /) -> list[float]: ...
def find_summary(rows: Doubles, first: str, last: str, /) -> tuple[int, bool]: ...
def are_cumulative(rows: Doubles, names: str, bins: Sequence[str], /) -> bool: ...
def check_pseudocount(rows: Doubles, pseudocount: float, name: str, /) -> str: ...
def significance(
    p: tuple[object, int],
    q: tuple[object, int],
    out: object,
    score: Score,
    model: bool,
    seed: int,
    with_q_values: bool,
    where: Placement,
    /,
) -> None: ...
def q_values(p_values: object, out: object, where: Placement, /) -> None: ...
def histogram(
    sample: ColumnArgument, reference: ColumnArgument, bins: BinChoice, where: Placement, /
) -> tuple[Doubles, Doubles, list[str], bool, Doubles, Doubles]: ...
def drift(
    current: Sequence[ColumnArgument],
    reference: Sequence[ColumnArgument],
    measure: str,
    base: float | None,
    pseudocount: float,
    columns: Sequence[str],
    by: str,
    bins: BinChoice,
    tolerance: float,
    seed: int,
    day_first: bool | None,
    where: Placement,
    /,
) -> dict[str, Any]: ...
def contributions(p: Doubles, q: Doubles, out: Doubles, score: Score, /) -> None: ...
def pairwise(
    p: object,
    q: object,
    out: object,
    score: Score,
    where: Placement,
    /,
) -> None: ...
def nearest(
    queries: object,
    database: object,
    values: object,
    indices: object,
    score: Score,
    where: Placement,
    /,
) -> None: ...

class PreparedDatabase:
    def __init__(
        self,
        database: object,
        score: Score,
        where: Placement,
        /,
    ) -> None: ...
    def search(
        self, queries: object, values: object, indices: object, where: Placement, /
    ) -> None: ...

class AnyRows:
    def __init__(
        self, values: object, indices: object = ..., starts: object = ..., columns: int = ..., /
    ) -> None: ...
    def check_pseudocount(self, pseudocount: float, name: str, /) -> str: ...

def sparse_rowwise(
    p: AnyRows, q: AnyRows | None, out: object, score: Score, where: Placement, /
) -> None: ...
def sparse_pairwise(
    p: object, q: object, out: object, score: Score, where: Placement, /
) -> None: ...
def sparse_nearest(
    queries: object,
    database: object,
    values: object,
    indices: object,
    score: Score,
    where: Placement,
    /,
) -> None: ...
def condensed(rows: AnyRows, out: object, score: Score, where: Placement, /) -> None: ...

class SparseDatabase:
    def __init__(self, database: object, score: Score, where: Placement, /) -> None: ...
    def search(
        self, queries: object, values: object, indices: object, where: Placement, /
    ) -> None: ...

class Grid:
    def __init__(self, axes: Axes, paired: bool, /) -> None: ...
    @property
    def count(self) -> int: ...
    def sizes(self) -> list[int]: ...
    def values(self, axis: int, first: int, end: int, /) -> Doubles: ...
    def candidates(self, indices: NDArray[np.int64], /) -> Doubles: ...

def region_margin(
    grid: Grid, options: ModelOptions, sample_size: float, level: float, /
) -> float: ...
def sweep(
    data: Sequence[DataPart],
    family: str,
    grid: Grid,
    options: ModelOptions,
    divergences: Any,
    wanted: tuple[int, Sequence[str]],
    where: Placement,
    /,
) -> Fields: ...
def sweep_fields(family: str, grid: Grid, /) -> list[str]: ...
def sweep_into(
    data: Sequence[DataPart],
    family: str,
    grid: Grid,
    options: ModelOptions,
    divergences: Any,
    wanted: tuple[int, Sequence[str]],
    table: Any,
    where: Placement,
    /,
) -> Fields: ...
def read_sweeps(
    table: Doubles, batch: bool, family: str, grid: Grid, options: ModelOptions, /
) -> Fields: ...
def fit(
    data: Sequence[DataPart],
    family: str,
    options: ModelOptions,
    fixed: Parameters,
    confidence: float,
    where: Placement,
    /,
) -> Fields: ...
def fit_fields(
    family: str, options: ModelOptions, fixed: Parameters, confidence: float, /
) -> list[str]: ...
def fit_into(
    data: Sequence[DataPart],
    family: str,
    options: ModelOptions,
    fixed: Parameters,
    confidence: float,
    table: Any,
    where: Placement,
    /,
) -> str: ...
def read_fits(
    table: Doubles,
    batch: bool,
    family: str,
    options: ModelOptions,
    fixed: Parameters,
    confidence: float,
    /,
) -> Fields: ...
def rank(
    data: Sequence[DataPart],
    batch: bool,
    families: Sequence[str],
    options: ModelOptions,
    fixed: Parameters,
    confidence: float,
    rank_by: str,
    where: Placement,
    /,
) -> list[Ranked]: ...
def given_parameters(family: str, /) -> list[str]: ...
def fit_quantile(fit: FitSpec, p: Doubles, where: Placement, /) -> Doubles: ...
def bootstrap_into(fit: FitSpec, seed: int, table: Any, where: Placement, /) -> str: ...
def bootstrap_data(fit: FitSpec, seed: int, first: int, count: int, /) -> DataPart: ...
def test(
    fit: FitSpec, name: str, draws: int, seed: int, where: Placement, /
) -> tuple[float, float]: ...
def model_divergence(
    p: ModelSpec, q: ModelSpec, measure: str, base: float | None, where: Placement, /
) -> float: ...
def model_entropy(p: ModelSpec, base: float | None, where: Placement, /) -> float: ...
def pdf(model: ModelSpec, x: Doubles, /) -> Doubles: ...
def logpdf(model: ModelSpec, x: Doubles, /) -> Doubles: ...
def cdf(model: ModelSpec, x: Doubles, /) -> Doubles: ...
def quantile(model: ModelSpec, p: Doubles, /) -> Doubles: ...
def sample(model: ModelSpec, size: int, seed: int, /) -> Doubles: ...
def sweep_chart(
    axes: Axes,
    paired: bool,
    divergences: Doubles,
    best: ModelSpec,
    best_index: int,
    divergence: float,
    on_edge: bool,
    sample_size: float,
    measure: str,
    base: float | None,
    /,
) -> str: ...

fit_charts: list[str]

def fit_chart(
    data: Sequence[DataPart],
    models: Sequence[ModelSpec],
    kind: str | None,
    x_label: str,
    log: bool | None,
    /,
) -> str: ...
def comparison_chart(
    p: Doubles,
    q: Doubles,
    contributions: Doubles,
    bins: Sequence[str],
    ordered: bool,
    p_name: str,
    q_name: str,
    divergence: float,
    measure: str,
    unit: str,
    /,
) -> str: ...
def matrix_chart(
    matrix: object,
    rows: Sequence[str],
    columns: Sequence[str],
    measure: str,
    unit: str,
    by_cluster: bool,
    /,
) -> str: ...
