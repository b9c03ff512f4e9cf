"""The array libraries whose arrays the engine reads in place, and whose kind results take."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _host_arrays
from kullback._host_arrays import is_instance, real_array

_DLPACK_HOST = (1, 3)  # Ordinary and pinned memory.
_DLPACK_CUDA = (2, 13)  # Device and managed memory.
_DLPACK_DEFAULT_STREAM = 1

# The types that the engine reads in place, as it numbers them.
_INTEGERS = [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)]
_ELEMENTS = {
    name: code
    for code, name in enumerate([*_INTEGERS, "bfloat16", "float16", "float32", "float64"])
} | {"bool": 0}

_TOO_LARGE = "Use nearest, a memory-mapped `out`, or Dask arrays"
_TOO_LARGE_TO_CONVERT = "Give all arguments one type, float32 or float64, or use Dask arrays"


class Library:
    """NumPy, and the base of the others."""

    gpu: int | None = None
    stream: int | None = None

    def cast(self, array: Any, dtype: str) -> Any:
        if array.dtype != dtype:
            _host_arrays.require_memory(array.shape, dtype, advice=_TOO_LARGE_TO_CONVERT)
        converted = array.astype(dtype, copy=False)
        return converted if converted.flags.aligned else converted.copy()

    def readable(self, array: Any, dtype: str) -> Any:
        """As it is if the engine can read it so, and otherwise as `dtype`."""
        behaves = array.flags.aligned and array.dtype.isnative
        return array if behaves and element_of(array.dtype) is not None else self.cast(array, dtype)

    def in_place(self, array: Any, stream: int | None) -> Any:
        """As `export`, for a readable array of any type."""
        if array.dtype.kind != "V":
            return self.export(array, stream)
        # NumPy itself exports only its own types, of which bfloat16 is not one.
        strides = tuple(each // array.itemsize for each in array.strides)
        return array.ctypes.data, element_of(array.dtype), array.shape, strides, -1, array

    def dense(self, array: Any) -> Any:
        """As float64 in C order."""
        return array

    def row(self, table: Any, index: int, dtype: str = "float64") -> Any:
        """One row of a float64 table, as a result of that type."""
        return table[index].astype(dtype, copy=False)

    def export(self, array: Any, stream: int | None, written: bool = False) -> Any:
        """Give the engine an array that is ready for work on `stream`."""
        return array

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return _host_arrays.empty(shape, dtype, _TOO_LARGE)

    def upload(self, array: NDArray[Any]) -> Any:
        return array

    def finish(self, result: Any) -> Any:
        return result[()] if result.ndim == 0 else result


NUMPY = Library()


class _HostNamespace(Library):
    """An array-API library on the CPU: NumPy does the work, and the result is handed over."""

    def __init__(self, array: Any) -> None:
        self._namespace = array.__array_namespace__()
        self._device = array.device

    def finish(self, result: Any) -> Any:
        return self._namespace.asarray(result, device=self._device)


class _HostJax(Library):
    def __init__(self, array: Any) -> None:
        self._device = next(iter(array.devices()))

    def finish(self, result: Any) -> Any:
        return sys.modules["jax"].device_put(result, self._device)


class _Namespace(Library):
    """An array-API library whose arrays reach the engine through DLPack."""

    def __init__(self, array: Any, gpu: int | None, namespace: Any) -> None:
        self.gpu = gpu
        self.stream = None if gpu is None else 0
        self._namespace = namespace
        self._device = array.device

    def _scope(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def _placed(self) -> dict[str, Any]:
        return {"device": self._device}

    def cast(self, array: Any, dtype: str) -> Any:
        with self._scope():
            return self._namespace.asarray(array, dtype=getattr(self._namespace, dtype))

    def readable(self, array: Any, dtype: str) -> Any:
        return array if element_of(array.dtype) is not None else self.cast(array, dtype)

    def in_place(self, array: Any, stream: int | None) -> Any:
        return self.export(array, stream)

    def dense(self, array: Any) -> Any:
        with self._scope():
            return self._contiguous(self.cast(array, "float64"))

    def _contiguous(self, array: Any) -> Any:
        return self._namespace.asarray(array, copy=True)

    def row(self, table: Any, index: int, dtype: str = "float64") -> Any:
        with self._scope():
            own = table[index, ...]
            own = own > 0 if dtype == "bool" else self.cast(own, dtype)
        return self.finish(own)

    def export(self, array: Any, stream: int | None, written: bool = False) -> Any:
        stream = _DLPACK_DEFAULT_STREAM if stream == 0 else stream
        with self._scope():
            try:
                return array.__dlpack__(stream=stream)
            except BufferError as error:
                # Only a versioned capsule can hold a read-only array.
                if written:
                    raise ValueError(f"out cannot be written in place: {error}") from None
                return array.__dlpack__(stream=stream, max_version=(1, 0))

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        if self.gpu is None:
            _host_arrays.require_memory(shape, dtype, advice=_TOO_LARGE)
        element = getattr(self._namespace, dtype)
        with self._scope():
            return self._namespace.empty(shape, dtype=element, **self._placed())

    def upload(self, array: NDArray[Any]) -> Any:
        with self._scope():
            return self._namespace.asarray(np.array(array, order="C"), **self._placed())

    def finish(self, result: Any) -> Any:
        return result


def _described(tensor: Any, gpu: int) -> tuple[Any, ...]:
    """A tensor for the engine, in a tenth of the time that DLPack takes."""
    if tensor.is_neg():
        tensor = tensor.resolve_neg()
    if (element := element_of(tensor.dtype)) is None:
        raise ValueError(f"{tensor.dtype} is not read in place")
    return tensor.data_ptr(), element, tensor.shape, tensor.stride(), gpu, tensor


class Torch(_Namespace):
    def __init__(self, tensor: Any, gpu: int | None) -> None:
        super().__init__(tensor, gpu, sys.modules["torch"])
        if gpu is not None:
            self.stream = self._namespace._C._cuda_getCurrentRawStream(gpu)

    @staticmethod
    def prepare(shape: Any, dtype: str, p: Any, q: Any, mask: Any) -> tuple[Any, ...]:
        """A new result; it and the other three for the engine; and the stream."""
        torch, gpu = sys.modules["torch"], p.get_device()
        if q.get_device() != gpu or not (p.is_cuda or p.is_cpu) or p.is_cpu != q.is_cpu:
            raise ValueError("the tensors are not on one device")
        if mask is not None and mask.device != p.device:
            raise ValueError("the mask is on another device")
        stream = None if gpu < 0 else torch._C._cuda_getCurrentRawStream(gpu)
        try:
            result = p.new_empty(shape, dtype=getattr(torch, dtype))
            flags = None if mask is None else _described(mask, gpu)
            return (
                result,
                _described(result, gpu),
                _described(p, gpu),
                _described(q, gpu),
                flags,
                stream,
            )
        except RuntimeError as error:
            raise ValueError("a tensor is not dense") from error

    def in_place(self, array: Any, stream: int | None) -> Any:
        return _described(array, array.get_device())

    def _scope(self) -> AbstractContextManager[Any]:
        return nullcontext() if self.gpu is None else self._namespace.cuda.device(self.gpu)

    def cast(self, array: Any, dtype: str) -> Any:
        # DLPack would drop a pending negation.
        return array.resolve_neg().to(getattr(self._namespace, dtype))

    def _contiguous(self, array: Any) -> Any:
        return array.contiguous()


class _CuPy(_Namespace):
    def __init__(self, array: Any, gpu: int) -> None:
        super().__init__(array, gpu, sys.modules["cupy"])
        with self._scope():
            self.stream = self._namespace.cuda.get_current_stream().ptr

    @staticmethod
    def prepare(shape: Any, dtype: str, p: Any, q: Any, mask: Any) -> tuple[Any, ...]:
        """As PyTorch's."""
        cupy = sys.modules["cupy"]
        with cupy.cuda.Device(p.__dlpack_device__()[1]):
            stream = cupy.cuda.get_current_stream().ptr
            result = cupy.empty(shape, dtype=getattr(cupy, dtype))
            on = stream or _DLPACK_DEFAULT_STREAM
            flags = None if mask is None else mask.__dlpack__(stream=on)
            out = result.__dlpack__(stream=on)
            return result, out, p.__dlpack__(stream=on), q.__dlpack__(stream=on), flags, stream

    def _scope(self) -> AbstractContextManager[Any]:
        scope: AbstractContextManager[Any] = self._namespace.cuda.Device(self.gpu)
        return scope

    def _placed(self) -> dict[str, Any]:
        return {}

    def _contiguous(self, array: Any) -> Any:
        return self._namespace.ascontiguousarray(array)


class DeviceJax(_Namespace):
    """JAX on a GPU. The engine fills a new array before anything else has seen it."""

    def __init__(self, array: Any, gpu: int | None) -> None:
        self._jax = sys.modules["jax"]
        super().__init__(array, gpu, self._jax.numpy)

    def _scope(self) -> AbstractContextManager[Any]:
        # Before JAX 0.8 the switch was experimental.
        home = self._jax if hasattr(self._jax, "enable_x64") else import_module("jax.experimental")
        scope: AbstractContextManager[Any] = home.enable_x64(True)
        return scope

    def _contiguous(self, array: Any) -> Any:
        return array

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        # JAX may share a constant's buffer, but never an explicit copy's.
        with self._scope():
            return super().empty(shape, dtype).copy()

    def finish(self, result: Any) -> Any:
        dtype = self._jax.dtypes.canonicalize_dtype(result.dtype)
        with self._scope():
            return result.astype(dtype)


@functools.cache
def direct_library(kind: type) -> type[Torch] | type[_CuPy] | None:
    """The library of a type of array, if it can `prepare` a call."""
    if kind is getattr(sys.modules.get("torch"), "Tensor", None):
        return Torch
    return _CuPy if kind is getattr(sys.modules.get("cupy"), "ndarray", None) else None


def _gpu_of(array: Any, name: str) -> int | None:
    try:
        kind, ordinal = array.__dlpack_device__()
    except (BufferError, ValueError) as error:
        raise ValueError(f"{name} must be on the CPU or one CUDA device: {error}") from None
    if kind not in _DLPACK_HOST + _DLPACK_CUDA:
        raise ValueError(f"{name} must be on the CPU or a CUDA device, not on {array.device}")
    return int(ordinal) if kind in _DLPACK_CUDA else None


def _foreign_library(array: Any, name: str) -> Library | None:
    """The library of an array that NumPy cannot stand in for."""
    if is_instance(array, "torch", "Tensor"):
        _host_arrays.check_tensor(array, name)
        return Torch(array, _gpu_of(array, name))
    gpu = _gpu_of(array, name)
    if gpu is None:
        return None
    if is_instance(array, "cupy", "ndarray"):
        return _CuPy(array, gpu)
    if is_instance(array, "jax", "Array"):
        return DeviceJax(array, gpu)
    if not hasattr(array, "__array_namespace__"):
        raise ValueError(f"{name} is on a GPU, but its library cannot allocate the result there")
    return _Namespace(array, gpu, array.__array_namespace__())


def recognise(value: Any, name: str) -> tuple[Any, Library]:
    """Return `value` as an array of real numbers, and its library."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return real_array(value, name), NUMPY
    if is_instance(value, "jax.core", "Tracer"):
        return real_array(value, name), NUMPY
    if (library := _foreign_library(value, name)) is not None:
        if "complex" in str(value.dtype):
            raise ValueError(f"{name} must hold real numbers, not {value.dtype}")
        return value, library
    array = real_array(value, name)
    if is_instance(value, "jax", "Array"):
        return array, _HostJax(value)
    return array, _HostNamespace(value) if hasattr(value, "__array_namespace__") else NUMPY


def gpu_library(value: Any, name: str) -> Library | None:
    """The library of an array that is on a GPU."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return None
    if is_instance(value, "jax.core", "Tracer"):
        return None
    library = _foreign_library(value, name)
    return None if library is None or library.gpu is None else recognise(value, name)[1]


def is_at_hand(value: Any) -> bool:
    """Whether reading a few values needs neither a wait for a GPU nor a computation."""
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _DLPACK_HOST


def resident_doubles(value: Any, name: str) -> Any:
    """An array that is on a GPU, as it is; anything else as float64 in host memory."""
    on_gpu = type(value) is not np.ndarray and gpu_library(value, name) is not None
    return value if on_gpu and value.ndim > 0 else _host_arrays.doubles(value, name)


@functools.cache
def _name_of(dtype: Any) -> str:
    return str(dtype.name if isinstance(dtype, np.dtype) else dtype).rpartition(".")[2]


def dtype_name(array: Any) -> str:
    return _name_of(array.dtype)


@functools.cache
def element_of(dtype: Any) -> int | None:
    """The engine's number for a type that it reads in place."""
    return _ELEMENTS.get(_name_of(dtype))


@functools.cache
def result_type(*dtypes: Any) -> str:
    """float32 if all are floating types of at most 32 bits, else float64."""
    names = map(_name_of, dtypes)
    short = all(
        "float" in name and name not in ("float64", "float96", "float128") for name in names
    )
    return "float32" if short else "float64"


def precision(arrays: Sequence[Any]) -> str:
    return result_type(*(array.dtype for array in arrays))
