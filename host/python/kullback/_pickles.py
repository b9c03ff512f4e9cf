"""Pickles that name only public classes and carry a version, so that modules can move."""

from __future__ import annotations

import pickle
from dataclasses import fields
from typing import Any

import numpy as np

from kullback._catalogue import families
from kullback._data import DataSets
from kullback._grid import on_host
from kullback._host_arrays import doubles
from kullback._results import Batch

VERSION = 2
"""Rises when a class's fields change. `_restore` then brings those of older pickles up to date."""


def _state(self: object) -> tuple[int, dict[str, Any]]:
    state = dict(getattr(self._on_host() if isinstance(self, Batch) else self, "__dict__", {}))
    state.pop("_cache", None)
    # A result opens on any machine, so it takes nothing along that is on a GPU.
    if str(state.get("_asked", "none")[2]).startswith("cuda"):
        state["_asked"] = (*state["_asked"][:2], "auto", None)
    if "_data" in state:
        data = state["_data"].on_host()
        state["_data"] = {each.name: getattr(data, each.name) for each in fields(DataSets)}
    if "grid" in state:
        state["grid"] = on_host(state["grid"])
    if state.get("divergences") is not None:
        state["divergences"] = doubles(state["divergences"], "divergences")
    return VERSION, state


def _fixed_in(fit: dict[str, Any]) -> tuple[tuple[str, float], ...] | None:
    """0.1.0 did not keep what was fixed, but its AIC tells how many parameters were not."""
    half_penalty = np.array(fit["aic"], float, ndmin=1) / 2 + np.array(fit["log_likelihood"], float)
    if np.isnan(half_penalty).all():
        return None
    row = int(np.nanargmax(half_penalty))
    count = len(families()[fit["family"]].parameters) - round(half_penalty[row])
    errorless = tuple(
        (name, float(np.ravel(value)[row]))
        for name, value in fit["parameters"].items()
        if np.isnan(np.array(fit["standard_errors"].get(name), float)).all()
    )
    return () if count == 0 else errorless if count == len(errorless) else None


def _restore(self: object, pickled: tuple[int, dict[str, Any]] | dict[str, Any]) -> None:
    # Version 1, which 0.1.0 wrote, is the bare fields.
    version, state = (1, pickled) if isinstance(pickled, dict) else pickled
    if version > VERSION:
        raise pickle.UnpicklingError(
            f"this {type(self).__name__} was pickled by a newer kullback, in format {version}; "
            f"this one reads up to {VERSION}"
        )
    if version > 1 and "_data" in state:
        state["_data"] = DataSets(**state["_data"])
    if version == 1 and "_data" in state:
        data = state["_data"]
        data.parts = [(*part, None)[:4] for part in data.parts]
    if version == 1 and "status" in state:
        status = state["status"]
        state["warning"] = None if isinstance(status, str) else np.full(len(status), None)
        if (fixed := _fixed_in(state)) is not None:
            state["_asked"] = fixed, None, "auto", None
    getattr(self, "__dict__", {}).update(state)


def publish(public: Any) -> None:
    """Make a class pickle under its public name."""
    public.__module__, public.__getstate__, public.__setstate__ = "kullback", _state, _restore
