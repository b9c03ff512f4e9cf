"""The part of CuPy's interface that kullback calls, on the CUDA runtime alone.

CuPy and PyTorch need the CUDA driver, so they cannot run where the runtime is emulated.
"""

import ctypes
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from support import tensor_as_from_cupy

float32, float64, int64 = np.float32, np.float64, np.int64

with open("/proc/self/maps") as maps:
    _runtime = ctypes.CDLL(next(line.split()[-1] for line in maps if "libcudart.so" in line))
_pointer = ctypes.c_void_p
_ANY_DIRECTION, _NON_BLOCKING, _DLPACK_CUDA = 4, 1, 2
_current = SimpleNamespace(ptr=0)


def _call(name, *arguments):
    assert getattr(_runtime, name)(*arguments) == 0, name


def current_device():
    ordinal = ctypes.c_int()
    _call("cudaGetDevice", ctypes.byref(ordinal))
    return ordinal.value


@contextmanager
def _on_device(ordinal):
    previous = current_device()
    _call("cudaSetDevice", ordinal)
    yield
    _call("cudaSetDevice", previous)


@contextmanager
def side_stream():
    """Make current a stream that no other stream waits for."""
    stream = _pointer()
    _call("cudaStreamCreateWithFlags", ctypes.byref(stream), _NON_BLOCKING)
    _current.ptr = stream.value
    yield
    _current.ptr = 0
    _call("cudaStreamDestroy", stream)


cuda = SimpleNamespace(Device=_on_device, get_current_stream=lambda: _current)


class _Memory:
    def __init__(self, size):
        self.address = _pointer()
        _call("cudaMalloc", ctypes.byref(self.address), ctypes.c_size_t(max(size, 1)))

    def __del__(self):
        _runtime.cudaFree(self.address)


class ndarray:
    """Device memory, laid out like a NumPy array that mirrors it."""

    read_only = False

    def __init__(self, mirror, parent=None):
        self._mirror, self.shape, self.ndim = mirror, mirror.shape, mirror.ndim
        self.dtype = mirror.dtype
        self._whole = parent._whole if parent else mirror
        self._memory = parent._memory if parent else _Memory(mirror.nbytes)
        self.device = parent.device if parent else current_device()

    def __getitem__(self, key):
        return ndarray(self._mirror[key], self)

    def __array__(self, *_, **__):
        raise TypeError("a device array does not turn into a NumPy array unasked")

    def __array_function__(self, function, _, arguments, options):
        return _as_on_the_device(function, *arguments, **options)

    def __add__(self, other):
        return _as_on_the_device(np.add, self, other)

    def __gt__(self, other):
        return _as_on_the_device(np.greater, self, other)

    def reshape(self, *shape):
        return _as_on_the_device(np.reshape, self, *shape)

    def astype(self, dtype):
        return _as_on_the_device(np.astype, self, dtype)

    def __dlpack_device__(self):
        return _DLPACK_CUDA, self.device

    def __dlpack__(self, *, stream, max_version=None):
        assert stream == (_current.ptr or 1)
        # The capsule keeps this array, and so its memory, alive.
        holder = self._mirror.view(type("Holder", (np.ndarray,), {"owner": [self]}))
        holder.flags.writeable = not self.read_only
        capsule = holder.__dlpack__(max_version=max_version)
        head = tensor_as_from_cupy(capsule, versioned=max_version is not None)
        head.data += self._memory.address.value - self._whole.ctypes.data
        head.device_type, head.device_id = self.__dlpack_device__()
        return capsule

    def _copy(self, target, source):
        size, stream = ctypes.c_size_t(self._whole.nbytes), _pointer(_current.ptr)
        _call("cudaMemcpyAsync", target, source, size, _ANY_DIRECTION, stream)

    def enqueue_copy_from(self, other):
        self._copy(self._memory.address, other._memory.address)

    def get(self):
        return self._fetch()

    def _fetch(self):
        self._copy(_pointer(self._whole.ctypes.data), self._memory.address)
        _call("cudaStreamSynchronize", _pointer(_current.ptr))
        return self._mirror.copy()


def _as_on_the_device(function, *arguments, **options):
    """Stand in for one of CuPy's kernels."""

    def fetched(value):
        if isinstance(value, list | tuple):
            return type(value)(map(fetched, value))
        return value._fetch() if isinstance(value, ndarray) else value

    result = function(*fetched(arguments), **options)
    return asarray(result) if isinstance(result, np.ndarray) else result


def empty(shape, dtype):
    return ndarray(np.empty(shape, dtype))


def ascontiguousarray(array):
    return array if array._mirror.flags.c_contiguous else asarray(array.get())


def asarray(values, dtype=None):
    if isinstance(values, ndarray):
        return values if dtype in (None, values.dtype) else asarray(values.get(), dtype)
    array = ndarray(np.array(values, dtype, order="C"))
    array._copy(array._memory.address, _pointer(array._whole.ctypes.data))
    _call("cudaDeviceSynchronize")
    return array
