"""Sparse arrays of any library, as the compressed rows that the engine reads."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core, _host_arrays, _libraries
from kullback._host_arrays import is_instance
from kullback._libraries import NUMPY, Library


@dataclass(frozen=True)
class SparseRows:
    """A matrix in CSR form, or a vector as its one row. The engine checks what the arrays hold."""

    data: Any
    indices: Any
    starts: Any
    shape: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def exported(self, library: Library, onto: Library) -> _core.AnyRows:
        """For work on the stream of `onto`. A GPU can be given rows in host memory."""
        stream = onto.stream if library.gpu is not None else None
        data = library.in_place(library.readable(self.data, "float64"), stream)
        indices, starts = (library.export(each, stream) for each in (self.indices, self.starts))
        return _core.AnyRows(data, indices, starts, self.shape[-1])

    def on_host(self) -> SparseRows:
        """With NumPy's arrays."""
        data, indices, starts = map(host_array, (self.data, self.indices, self.starts))
        return SparseRows(data, indices, starts, self.shape)

    def row_of_entries(self, name: str) -> NDArray[np.intp]:
        """Checks the structure of rows on the host, for code that follows it without the engine."""
        _check_compressed(name, self.starts, self.indices, self.shape[-1])
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def chosen(self, wanted: NDArray[np.bool_], name: str) -> SparseRows:
        kept = np.flatnonzero(wanted[self.row_of_entries(name)])
        starts = np.append(0, np.diff(self.starts)[wanted].cumsum()).astype(self.starts.dtype)
        shape = (len(starts) - 1, self.shape[-1])
        return SparseRows(self.data[kept], self.indices[kept], starts, shape)

    def blocks(self, height: int, name: str) -> Iterator[tuple[int, SparseRows]]:
        """Each `height` rows, with the number of the first."""
        _check_compressed(name, self.starts, self.indices, self.shape[-1])
        for first in range(0, len(self.starts) - 1, height):
            starts = self.starts[first : first + height + 1]
            held, shape = slice(starts[0], starts[-1]), (len(starts) - 1, self.shape[-1])
            yield first, SparseRows(self.data[held], self.indices[held], starts - starts[0], shape)

    def dense(self, name: str, dtype: str) -> NDArray[Any]:
        own = self.on_host()
        rows = own.row_of_entries(name)
        _host_arrays.require_memory(self.shape, dtype, advice="Make both arguments sparse")
        filled = np.zeros((len(own.starts) - 1, self.shape[-1]), dtype)
        np.add.at(filled, (rows, own.indices[: len(rows)]), own.data[: len(rows)])
        return filled.reshape(self.shape)


def host_array(array: Any) -> NDArray[Any]:
    """An array of any library in host memory, with a type that gives results of the same one."""
    if is_instance(array, "torch", "Tensor"):
        short = array.is_floating_point() and array.element_size() < 4
        array = (array.float() if short else array).numpy(force=True)
    return np.asarray(array.get() if is_instance(array, "cupy", "ndarray") else array)


def is_sparse(value: Any) -> bool:
    if is_instance(value, "torch", "Tensor"):
        return str(value.layout) != "torch.strided"
    return (
        is_instance(value, "scipy.sparse", "sparray", "spmatrix")
        or is_instance(value, "sparse", "SparseArray")
        or is_instance(value, "cupyx.scipy.sparse", "spmatrix")
    )


def _check_compressed(
    name: str, starts: Any, indices: Any, size: int, along: str = "row", across: str = "indices"
) -> None:
    ends = starts[1:]
    bad = (ends < starts[:-1]) | (ends > len(indices))
    bad[:1] |= starts[:1] != 0
    if bad.any():
        at = int(bad.argmax())
        raise ValueError(
            f"{name} has {along} pointers from {starts[at]} to {ends[at]} at {along} {at}: they "
            f"must not fall, and must lie from 0 to the number of entries, {len(indices)}"
        )
    used = indices[: starts[-1]]
    if len(outside := np.flatnonzero((used < 0) | (used >= size))):
        at = np.searchsorted(starts, outside[0], "right") - 1
        raise ValueError(
            f"{name} has an index of {used[outside[0]]} at {along} {at}: {across} must be from 0 "
            f"to {size - 1}"
        )


def _check_lengths(name: str, matrix: Any, pointers: int) -> None:
    if len(matrix.indptr) != pointers or len(matrix.indices) != len(matrix.data):
        raise ValueError(
            f"{name} has {len(matrix.indptr)} pointers, {len(matrix.indices)} indices and "
            f"{len(matrix.data)} values, but needs {pointers} pointers and an index for each value"
        )


def _check_before_converting(name: str, matrix: Any) -> None:
    """SciPy follows the structure that it is given, however wrong."""
    rows, columns = (1, *matrix.shape)[-2:]
    if matrix.format == "csc":
        _check_lengths(name, matrix, columns + 1)
        _check_compressed(name, matrix.indptr, matrix.indices, rows, "column", "rows")
    elif matrix.format in ("csr", "bsr"):
        height, width = getattr(matrix, "blocksize", (1, 1))
        _check_lengths(name, matrix, rows // height + 1)
        _check_compressed(name, matrix.indptr, matrix.indices, columns // width)
    elif matrix.format == "coo":
        row, column = matrix.row, matrix.col
        if not len(row) == len(column) == len(matrix.data):
            raise ValueError(f"{name} must have a row and a column for each of its values")
        if len(
            bad := np.flatnonzero((row < 0) | (row >= rows) | (column < 0) | (column >= columns))
        ):
            raise ValueError(
                f"{name} has an entry at row {row[bad[0]]}, bin {column[bad[0]]}, which is "
                f"outside its shape {matrix.shape}"
            )


def _from_scipy(matrix: Any, name: str, by_column: bool) -> SparseRows:
    if matrix.format != ("csc" if by_column else "csr"):
        _check_before_converting(name, matrix)
    matrix = (matrix.T if by_column else matrix).tocsr()
    _check_lengths(name, matrix, (1, *matrix.shape)[-2] + 1)
    if matrix.indptr[0] != 0:
        _check_compressed(name, matrix.indptr, matrix.indices, matrix.shape[-1])
    short = matrix.indices.dtype == matrix.indptr.dtype == np.int32
    indices, starts = (
        np.require(each, np.int32 if short else np.int64, ["C", "A"])
        for each in (matrix.indices, matrix.indptr)
    )
    return SparseRows(_host_arrays.real_array(matrix.data, name), indices, starts, matrix.shape)


def _from_torch(tensor: Any, name: str, by_column: bool) -> SparseRows:
    if tensor.dense_dim() != 0:
        raise ValueError(f"{name} must be sparse along all of its axes")
    if tensor.requires_grad:
        raise ValueError(f"{name} is sparse, and gets no gradient: pass {name}.detach()")
    matrix = tensor.t() if by_column else tensor.unsqueeze(0) if tensor.ndim == 1 else tensor
    matrix = matrix.to_sparse_csr()
    indices, starts = matrix.col_indices().contiguous(), matrix.crow_indices().contiguous()
    if indices.dtype != starts.dtype or len(indices) != len(matrix.values()):
        raise ValueError(f"{name} must have an index for each value, and indices of one type")
    rows = SparseRows(matrix.values(), indices, starts, tuple(matrix.shape))
    return replace(rows, shape=rows.shape[-tensor.ndim :])


def recognise(value: Any, name: str, by_column: bool = False) -> tuple[SparseRows, Library]:
    """The rows of a sparse array, or its columns, and the library of its arrays."""
    if value.ndim not in (1, 2):
        raise ValueError(f"{name} is sparse, so it must have one axis or two, not {value.ndim}")
    by_column = by_column and value.ndim == 2
    if is_instance(value, "torch", "Tensor"):
        rows = _from_torch(value, name, by_column)
    elif is_instance(value, "cupyx.scipy.sparse", "spmatrix"):
        matrix = (value.T if by_column else value).tocsr()
        rows = SparseRows(matrix.data, matrix.indices, matrix.indptr, matrix.shape)
    elif is_instance(value, "sparse", "SparseArray"):
        if value.fill_value != 0:
            raise ValueError(f"{name} is filled with {value.fill_value}: it must be filled with 0")
        entries = sys.modules["sparse"].as_coo(value)
        rows = _from_scipy(entries.reshape((1, *value.shape)[-2:]).tocsr(), name, by_column)
        return replace(rows, shape=rows.shape[-value.ndim :]), NUMPY
    else:
        return _from_scipy(value, name, by_column), NUMPY
    return rows, _libraries.recognise(rows.data, name)[1]
