"""All pairs and top 10 against other libraries: the time of each, and how right it is.

    python bench/peers/pairs.py [--threads N] [--only TEXT]

Contenders take turns on the same fresh counts, and each normalises them and allocates its result.
The error is the largest relative one in a corner of the matrix; the recall is that of 20 queries.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy.typing as npt

    Array = npt.NDArray[Any]
    Contender = Callable[[Array, Array], Any]

K = 10


def draw(rows: int, others: int, bins: int, clusters: int, dtype: str) -> "tuple[Array, Array]":
    """Dirichlet(1) rows or, with clusters, copies of a few such rows that differ by 1e-4."""
    import numpy as np

    random = np.random.default_rng()
    values = random.exponential(size=(clusters or rows + others, bins))
    if clusters:
        values = values[random.integers(clusters, size=rows + others)]
        values *= 1 + 1e-4 * random.standard_normal(values.shape)
    return values[:rows].astype(dtype), values[rows:].astype(dtype)


def normalised(rows: "Array") -> "Array":
    result: Array = rows * (1 / rows.sum(1))[:, None]
    return result


def matrix_peers(measure: str, dtype: str) -> "Iterator[tuple[str, Contender, int]]":
    """Each peer, and by how much to thin the rows of p for one too slow to take them all."""
    import jax
    import numpy as np
    import scipy.spatial.distance
    import simsimd

    def product(p: "Array", q: "Array") -> "Array":
        p, q = normalised(p), normalised(q)
        out: Array = p @ np.log(q, out=q).T
        np.subtract(np.einsum("ij,ij->i", p, np.log(p))[:, None], out, out=out)
        return out

    @jax.jit
    def in_jax(p: Any, q: Any) -> Any:
        def entropy(rows: Any) -> Any:
            return -(rows * jax.numpy.log(rows)).sum(-1)

        p, q = normalised(p), normalised(q)
        mixed = jax.lax.map(lambda row: entropy((row + q) / 2), p)
        return mixed - (entropy(p)[:, None] + entropy(q)) / 2

    if measure == "kl":
        yield "openblas", product, 1
        return
    jax.config.update("jax_enable_x64", True)
    yield "jax", lambda p, q: np.asarray(in_jax(p, q)), 8
    yield "simsimd", lambda p, q: np.asarray(simsimd.cdist(normalised(p), normalised(q), "jensenshannon", threads=threads(), out_dtype=dtype)) ** 2, 4 if dtype == "float32" else 64
    yield "scipy", lambda p, q: scipy.spatial.distance.cdist(p, q, "jensenshannon") ** 2, 128


def search_peers(measure: str) -> "Iterator[tuple[str, Contender, int]]":
    import faiss
    import numpy as np
    import simsimd

    def inner_product(queries: "Array", database: "Array") -> Any:
        logs = normalised(database)
        return faiss.knn(normalised(queries), np.log(logs, out=logs), K, faiss.METRIC_INNER_PRODUCT)[1]

    def every_distance(queries: "Array", database: "Array") -> Any:
        distances = simsimd.cdist(normalised(queries), normalised(database), "jensenshannon", threads=threads(), out_dtype="float32")
        return np.argpartition(np.asarray(distances), K, axis=1)[:, :K]

    yield ("faiss", inner_product, 1) if measure == "kl" else ("simsimd", every_distance, 1)


def threads() -> int:
    return len(os.sched_getaffinity(0))


def race(
    field: "list[tuple[str, Contender, int]]", p: "Array", q: "Array", judge: "Callable[[Any], str]"
) -> None:
    best = {name: float("inf") for name, _, _ in field}
    verdicts = {}
    for turn in range(5):
        for name, compute, thinning in field:
            if turn > 1 and best[name] > 2:
                continue
            start = time.perf_counter()
            result = compute(p[: len(p) // thinning], q)
            best[name] = min(best[name], (time.perf_counter() - start) * thinning)
            verdicts[name] = judge(result)
            del result
    for name, _, thinning in field:
        scaled = f" (timed on 1/{thinning} of the rows)" if thinning > 1 else ""
        ratio = best[name] / best["kullback"]
        print(f"  {name:9}{1e3 * best[name]:9.1f} ms {ratio:7.2f}x   {verdicts[name]}{scaled}", flush=True)


def compare_matrices(measure: str, dtype: str, clusters: int) -> None:
    import kullback
    import numpy as np

    p, q = draw(4096, 4096, 256, clusters, dtype)
    exact = kullback.pairwise(p[:32].astype(float), q[:128].astype(float), measure, device="reference")
    race(
        [("kullback", lambda p, q: kullback.pairwise(p, q, measure, device="cpu"), 1), *matrix_peers(measure, dtype)],
        p, q, lambda out: f"error {np.abs(out[:32, :128] / exact - 1).max():.0e}",
    )


def compare_searches(measure: str, dtype: str, clusters: int) -> None:
    import kullback
    import numpy as np

    queries, database = draw(1000, 100_000, 128, clusters, dtype)
    matrix = kullback.pairwise(queries[:20].astype(float), database.astype(float), measure, device="cpu")
    exact = np.argsort(matrix, axis=1)[:, :K]
    race(
        [("kullback", lambda p, q: kullback.nearest(p, q, K, measure, device="cpu")[1], 1), *search_peers(measure)],
        queries, database,
        lambda found: f"recall {np.mean([np.isin(a, b) for a, b in zip(exact, found, strict=False)]):.2f}",
    )


CASES = [
    *(("pairwise", "kl", dtype, clusters) for dtype in ("float32", "float64") for clusters in (0, 2, 40)),
    *(("pairwise", "js", dtype, 0) for dtype in ("float32", "float64")),
    *(("nearest", "kl", "float32", clusters) for clusters in (0, 40)),
    ("nearest", "js", "float32", 0),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", default="", help="run the cases whose title holds this")
    chosen = parser.parse_args()
    # Libraries count their threads as they load, which is why they are imported late.
    os.environ["OMP_NUM_THREADS"] = str(chosen.threads)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: chosen.threads])
    for operation, measure, dtype, clusters in CASES:
        title = f"{operation} {measure} {dtype}, {clusters or 'no'} clusters"
        if chosen.only in title:
            print(title)
            compare = compare_matrices if operation == "pairwise" else compare_searches
            compare(measure, dtype, clusters)


if __name__ == "__main__":
    main()
