"""All pairs and top 10 against other libraries: the time of each, and how wrong it is.

    taskset -c 0 python bench/peers/pairs.py [--only TEXT] [--errors]

Every library takes as many threads as `taskset` gives it cores. Each contender normalises the rows
and allocates its result. The error of a matrix is the largest relative one in a corner of it; that
of a search is the share of true neighbours missed. `--errors` prints the table of docs/accuracy.md.
"""

import argparse
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import numpy.typing as npt
import scipy.spatial.distance
import simsimd
import threadpoolctl

import kullback
from contest import best_times, report

Array = npt.NDArray[Any]
# A contender, and by how much to thin the rows of p if it is too slow to take them all.
Entry = tuple[Callable[[Array, Array], Any], int]

K = 10
RANDOM = np.random.default_rng()

if os.environ.get("KULLBACK_CPU") == "avx2":
    for capability in ("skylake", "ice", "genoa", "sapphire", "turin"):
        simsimd.disable_capability(capability)


def draw(rows: int, bins: int, dtype: str, clusters: int = 0, difference: float = 1e-4) -> Array:
    """Dirichlet(1) rows or, with clusters, noisy copies of a few such rows."""
    values = RANDOM.exponential(size=(clusters or rows, bins))
    if clusters:
        values = values[RANDOM.integers(clusters, size=rows)]
        values *= np.exp(difference * RANDOM.standard_normal(values.shape))
    return values.astype(dtype)


def normalised(rows: Array) -> Any:
    return rows * (1 / rows.sum(1))[:, None]


def kl_by_product(p: Array, q: Array) -> Any:
    p, q = normalised(p), normalised(q)
    out = p @ np.log(q, out=q).T
    return np.subtract(np.einsum("ij,ij->i", p, np.log(p))[:, None], out, out=out)


@jax.jit  # type: ignore[untyped-decorator]
def js_by_jax(p: Any, q: Any) -> Any:
    def entropy(rows: Any) -> Any:
        return -(rows * jax.numpy.log(rows)).sum(-1)

    p, q = normalised(p), normalised(q)
    mixed = jax.lax.map(lambda row: entropy((row + q) / 2), p)
    return mixed - (entropy(p)[:, None] + entropy(q)) / 2


def js_by_simsimd(p: Array, q: Array) -> Any:
    threads = len(os.sched_getaffinity(0))
    precision: Any = p.dtype.name
    distances = simsimd.cdist(
        normalised(p), normalised(q), "jensenshannon", threads=threads, out_dtype=precision
    )
    return np.asarray(distances) ** 2


def nearest_by_faiss(queries: Array, database: Array) -> Any:
    # The old OpenBLAS inside faiss takes a new processor for one with SSE3, unless told otherwise.
    if "OPENBLAS_CORETYPE" not in os.environ:
        libraries = threadpoolctl.ThreadpoolController().select(internal_api="openblas").info()
        os.environ["OPENBLAS_CORETYPE"] = libraries[0]["architecture"]
    import faiss

    logs = normalised(database)
    return faiss.knn(normalised(queries), np.log(logs, out=logs), K, faiss.METRIC_INNER_PRODUCT)[1]


def race(
    title: str, field: dict[str, Entry], p: Array, q: Array, error: Callable[[Array], float]
) -> None:
    calls = {
        name: partial(call, p[: len(p) // thinning], q) for name, (call, thinning) in field.items()
    }
    timed = best_times(calls, rounds=7, seconds=5)
    report(
        title,
        {name: (seconds * field[name][1], result) for name, (seconds, result) in timed.items()},
        error,
    )


def compare_matrices(title: str, measure: str, dtype: str, clusters: int) -> None:
    p, q = np.split(draw(8192, 256, dtype, clusters), 2)
    field: dict[str, Entry] = {
        "kullback": (partial(kullback.pairwise, measure=measure, device="cpu"), 1)
    }
    if measure == "kl":
        field["openblas"] = kl_by_product, 1
    else:
        field["jax"] = lambda p, q: np.asarray(js_by_jax(p, q)), 8
        field["simsimd"] = js_by_simsimd, 4 if dtype == "float32" else 32
        field["scipy"] = lambda p, q: scipy.spatial.distance.cdist(p, q, "jensenshannon") ** 2, 128
    exact = kullback.pairwise(
        p[:32].astype(float), q[:128].astype(float), measure, device="reference"
    )
    race(title, field, p, q, lambda out: np.abs(out[:32, :128] / exact - 1).max())


def compare_searches(title: str, measure: str, dtype: str, clusters: int) -> None:
    queries, database = np.split(draw(101_000, 128, dtype, clusters), [1000])
    field: dict[str, Entry] = {
        "kullback": (lambda p, q: kullback.nearest(p, q, K, measure, device="cpu")[1], 1)
    }
    if measure == "kl":
        field["faiss"] = nearest_by_faiss, 1
    else:
        field["simsimd"] = lambda p, q: np.argpartition(js_by_simsimd(p, q), K, axis=1)[:, :K], 4
    matrix = kullback.pairwise(
        queries[:20].astype(float), database.astype(float), measure, device="cpu"
    )
    exact = np.argsort(matrix, axis=1)[:, :K]
    race(
        title, field, queries, database, lambda found: 1 - np.mean(list(map(np.isin, exact, found)))
    )


def print_errors() -> None:
    print("| type | rows | `kl` | share of its bound | plain product | `js` | share of its bound |")
    print("| --- " * 7 + "|")
    for dtype, r, e in (("float32", 1e-4, 1e-6), ("float64", 1e-10, 4e-15)):
        for clusters, difference in ((0, 0), (4, 1e-1), (4, 1e-2), (4, 1e-4), (4, 1e-6)):
            p, q = np.split(draw(800, 256, dtype, clusters, difference), 2)
            cells = [dtype, f"4 clusters, {difference:g}" if clusters else "unrelated"]
            for measure in ("kl", "js"):
                exact = kullback.pairwise(
                    p[:100].astype(float), q.astype(float), measure, device="reference"
                )
                error = np.abs(kullback.pairwise(p, q, measure)[:100] - exact)
                bound = r * exact + e * np.sqrt(exact) + e * e
                cells += [f"{(error / exact).max():.0e}", f"{(error / bound).max():.3f}"]
                if measure == "kl":
                    cells.append(f"{np.abs(kl_by_product(p, q)[:100] / exact - 1).max():.0e}")
            print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose title holds this")
    parser.add_argument("--errors", action="store_true")
    chosen = parser.parse_args()
    if chosen.errors:
        print_errors()
        return
    jax.config.update("jax_enable_x64", True)
    for operation, compare, measure, dtypes, cluster_counts in (
        ("pairwise", compare_matrices, "kl", ("float32", "float64"), (0, 2, 40)),
        ("pairwise", compare_matrices, "js", ("float32", "float64"), (0,)),
        ("nearest", compare_searches, "kl", ("float32",), (0, 40)),
        ("nearest", compare_searches, "js", ("float32",), (0,)),
    ):
        for dtype in dtypes:
            for clusters in cluster_counts:
                title = f"{operation} {measure} {dtype}, {clusters or 'no'} clusters"
                if chosen.only in title:
                    compare(title, measure, dtype, clusters)


if __name__ == "__main__":
    main()
