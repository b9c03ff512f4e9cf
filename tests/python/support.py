"""Random histograms, exact answers from mpmath, and the accuracy bound."""

import ctypes
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import mpmath
import numpy as np

import kullback as kb

ROOT = Path(__file__).resolve().parents[2]
COMMAND = shutil.which("kullback", path=Path(kb.__file__).parents[2] / "bin") or "kullback"
CALLS = np.loadtxt(ROOT / "examples" / "calls.csv", skiprows=1)

mpmath.mp.dps = 50


def histograms(*shape, seed=0, dtype=np.float64):
    return np.random.default_rng(seed).gamma(1.0, size=shape).astype(dtype) + dtype(0.001)


def _kl(p, q):
    return sum(a * mpmath.log(a / b) if b else mpmath.inf for a, b in zip(p, q, strict=True) if a)


def _js(p, q):
    middle = [(a + b) / 2 for a, b in zip(p, q, strict=True)]
    return (_kl(p, middle) + _kl(q, middle)) / 2


FORMULAS = {
    "kl": _kl,
    "reverse_kl": lambda p, q: _kl(q, p),
    "jeffreys": lambda p, q: _kl(p, q) + _kl(q, p),
    "js": _js,
    "js_distance": lambda p, q: mpmath.sqrt(_js(p, q)),
    "cross_entropy": lambda p, q: _kl(p, q) - sum(a * mpmath.log(a) for a in p if a),
    "hellinger": lambda p, q: mpmath.sqrt(1 - sum(map(mpmath.sqrt, np.multiply(p, q)))),
    "total_variation": lambda p, q: sum(map(abs, np.subtract(p, q))) / 2,
}


def exact(measure, p, q):
    rows = [[mpmath.mpf(float(weight)) for weight in row] for row in (p, q)]
    return float(FORMULAS[measure](*([weight / sum(row) for weight in row] for row in rows)))


def assert_within_bound(found, expected, pairwise=False):
    """|error| <= r D + e sqrt(D) + e^2, with the r and e of the result's precision."""
    found, expected = np.asarray(found), np.asarray(expected, dtype=np.float64)
    single = found.dtype == np.float32
    r = (1e-4 if single else 1e-10) if pairwise else (1e-5 if single else 1e-12)
    e = 1e-6 if single else 4e-15
    assert found.shape == expected.shape
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    value = expected[finite]
    np.testing.assert_array_less(abs(found[finite] - value), r * value + e * np.sqrt(value) + e * e)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int),
        ("device_id", ctypes.c_int),
        ("ndim", ctypes.c_int),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.POINTER(ctypes.c_uint64)),
    )


def tensor_as_from_cupy(capsule, versioned=False):
    """The tensor in a DLPack capsule, with its strides' bytes divided as unsigned numbers."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    contents = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    name, offset = (b"dltensor_versioned", 32) if versioned else (b"dltensor", 0)
    tensor = _Tensor.from_address(contents(capsule, name) + offset)
    for axis in range(tensor.ndim if tensor.strides else 0):
        tensor.strides[axis] %= 2**64 // (tensor.bits // 8)
    return tensor


def run_python(*arguments, **options):
    """The output of a fresh interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_code(code, **options):
    return run_python("-c", textwrap.dedent(code), **options)
