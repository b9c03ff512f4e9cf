"""What the engine offers."""

from typing import NamedTuple

from kullback import _core


class Device(NamedTuple):
    """A value for `device`, and the hardware behind it or the reason why it cannot be used."""

    name: str
    description: str
    available: bool


class Measure(NamedTuple):
    """A value for `measure`. Sweeps and fits take those with `fits_models`."""

    name: str
    summary: str
    symmetric: bool
    fits_models: bool


class Family(NamedTuple):
    """A family of distributions, with the domain of each parameter."""

    name: str
    summary: str
    discrete: bool
    parameters: dict[str, str]


def devices() -> list[Device]:
    """List the back ends of this machine.

    >>> import kullback as kb
    >>> kb.devices()[0].name
    'cpu'
    """
    return [Device(*entry) for entry in _core.devices()]


def measures() -> dict[str, Measure]:
    """List the measures by name.

    >>> import kullback as kb
    >>> kb.measures()["js"].symmetric
    True
    """
    return {entry[0]: Measure(*entry) for entry in _core.measures()}


def families() -> dict[str, Family]:
    """List the families by name.

    >>> import kullback as kb
    >>> list(kb.families()["gamma"].parameters)
    ['shape', 'rate']
    """
    return {entry[0]: Family(*entry) for entry in _core.families()}
