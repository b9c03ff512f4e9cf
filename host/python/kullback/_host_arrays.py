"""Turns what users hold in host memory into NumPy arrays of real numbers."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, KeysView, ValuesView
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core

Doubles = NDArray[np.float64]

_FLOAT64 = np.dtype(np.float64)

# Asking the system what is free would take as long as filling a smaller array.
_CHECKED_VALUES = 2**20


def is_instance(value: object, module: str, *names: str) -> bool:
    """Test for a library's types without importing the library."""
    loaded = sys.modules.get(module)
    return loaded is not None and any(isinstance(value, getattr(loaded, n, ())) for n in names)


def is_pandas(value: object) -> bool:
    return is_instance(value, "pandas", "Series", "DataFrame")


def check_tensor(tensor: Any, name: str, differentiable: bool = False) -> None:
    """Refuse a PyTorch tensor that is more, or less, than an array of real numbers."""
    if tensor.requires_grad and not differentiable:
        raise ValueError(
            f"{name} requires gradients, which only divergence and entropy compute, of whole "
            f"tensors: pass {name}.detach()"
        )
    if str(tensor.layout) != "torch.strided" or hasattr(tensor, "get_mask"):
        raise ValueError(f"{name} is a sparse or masked tensor: pass a dense one")
    if tensor.is_complex():
        raise ValueError(f"{name} must hold real numbers, not {tensor.dtype}")
    if tensor.is_meta:
        raise ValueError(f"{name} is a meta tensor, which has no values")


def _has_masked_entries(value: Any) -> bool:
    # Lists of plain numbers need no search: NumPy turns a masked scalar into NaN.
    if isinstance(value, list | tuple) and value and not np.isscalar(value[0]):
        if set(map(type, value)) <= {list, tuple} and value[0] and np.isscalar(value[0][0]):
            return False
        return any(_has_masked_entries(row) for row in value)
    return isinstance(value, np.ma.MaskedArray) and bool(np.ma.is_masked(value))


def _from_pandas(table: Any, name: str) -> Any:
    kinds = set(table.dtypes.tolist()) if table.ndim == 2 else set()
    # Left to itself, pandas makes a Python object of each entry of such a table.
    boxed = any(hasattr(k, "numpy_dtype") or (k.kind == "b" and len(kinds) > 1) for k in kinds)
    if boxed and all(kind.kind in "biuf" for kind in kinds):
        return table.to_numpy(np.float64, na_value=np.nan)
    values = table.to_numpy()
    with suppress(ValueError):
        return real_array(values, name) if values.dtype == object else values
    if table.ndim == 2:
        for label, column in table.items():
            real_array(column, f"column {label!r} of {name}")
    return table.to_numpy(dtype=object, na_value=np.nan)


def _unwrapped(value: Any, name: str) -> Any:
    if isinstance(value, ValuesView | KeysView | Iterator):
        value = list(value)
    if "numpy.ma" in sys.modules and _has_masked_entries(value):
        raise ValueError(
            f"{name} has masked entries: say what they mean with .filled(0) or .compressed()"
        )
    if is_pandas(value):
        return _from_pandas(value, name)
    if is_instance(value, "torch", "Tensor"):
        check_tensor(value, name)
        return value.cpu().double().numpy(force=True)
    if is_instance(value, "cupy", "ndarray"):
        return value.get()
    if is_instance(value, "jax.core", "Tracer"):
        raise ValueError(
            f"{name} is being traced, which only divergence and entropy allow, of whole arrays: "
            "call kullback outside jax.jit, grad and vmap"
        )
    if is_instance(value, "scipy.sparse", "sparray", "spmatrix"):
        raise ValueError(f"{name} is sparse: pass {name}.toarray()")
    if is_instance(value, "dask.dataframe", "Series", "DataFrame"):
        raise ValueError(f"{name} is a Dask table: pass its .compute() or .to_dask_array(True)")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return value


def _is_numpy_histogram(value: Any) -> bool:
    arrays = isinstance(value, tuple) and all(isinstance(each, np.ndarray) for each in value)
    return arrays and len(value) == 2 and value[1].shape == (value[0].size + 1,)


def real_array(value: Any, name: str) -> NDArray[Any]:
    """View or copy `value` as an array of booleans, integers or floats."""
    if type(value) is not np.ndarray:
        value = _unwrapped(value, name)
    try:
        array = np.asarray(value)
    except (ValueError, RuntimeError) as error:
        if _is_numpy_histogram(value):
            raise ValueError(
                f"{name} looks like the (counts, edges) of np.histogram: pass Bins(edges, counts)"
            ) from None
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    # bfloat16 and its kin are known to NumPy only by their casts.
    if array.dtype.kind in "biuf" or np.can_cast(array.dtype, np.float64):
        return array
    if array.dtype != object:
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    for kind in dict.fromkeys(map(type, array.ravel("K"))):
        if not hasattr(kind, "__float__") or issubclass(kind, str | np.complexfloating):
            raise ValueError(f"{name} must hold real numbers, but holds a {kind.__name__}")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def doubles(value: Any, name: str) -> Doubles:
    """View or copy `value` as aligned float64 in C order."""
    if type(value) is not np.ndarray or value.dtype.kind not in "iuf":
        value = real_array(value, name)
    array: Doubles = value.astype(_FLOAT64, "C", copy=False)
    return array if array.flags.aligned else array.copy()


def shown(array: Any) -> str:
    with np.printoptions(threshold=24, edgeitems=3):
        return np.array2string(array, separator=", ") if type(array) is np.ndarray else repr(array)


def require_memory(shape: tuple[int, ...], *dtypes: str, advice: str) -> None:
    """Refuse an array of each type now, if filling them would get the process killed."""
    count = math.prod(shape)
    if count < _CHECKED_VALUES:
        return
    size = count * sum(np.dtype(each).itemsize for each in dtypes)
    if size > (available := _core.available_memory()):
        raise MemoryError(
            f"{' x '.join(map(str, shape))} values of {' and '.join(dtypes)} would take "
            f"{size / 1e9:,.2f} GB, but {available / 1e9:,.2f} GB of memory are available. {advice}"
        )


def empty(shape: tuple[int, ...], dtype: str, advice: str) -> NDArray[Any]:
    require_memory(shape, dtype, advice=advice)
    return np.empty(shape, dtype)
