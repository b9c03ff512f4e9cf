"""Divergences between histograms, and sweeps and fits of distributions, on the CPU or a GPU.

>>> import kullback as kb
>>> print(f"{kb.divergence([1, 1], [1, 3], base=2):.4f} bits")
0.2075 bits
"""

from kullback import _core, _pickles
from kullback._binning import histogram
from kullback._catalogue import Device, Family, Measure, devices, families, measures
from kullback._censored import Censored
from kullback._chart import Chart
from kullback._contributions import contributions
from kullback._data import Bins, Counts, Density
from kullback._drift import Drift, drift
from kullback._fit import fit, rank
from kullback._fit_results import Fit, FitBatch, GoodnessOfFit, Quantile, Ranking
from kullback._formulas import DefinedFamily, define
from kullback._histogram_charts import plot_comparison, plot_pairwise
from kullback._histogram_jobs import Neighbours
from kullback._model import Model
from kullback._options import set_memory_limit, set_threads
from kullback._pairs import NearestIndex, nearest, pairwise
from kullback._rowwise import divergence, entropy
from kullback._significance import Significance, significance
from kullback._sweep import sweep
from kullback._sweep_results import Sweep, SweepBatch
from kullback._top import Candidate, Top

__version__: str = _core.version

__all__ = [
    "Bins",
    "Candidate",
    "Censored",
    "Chart",
    "Counts",
    "DefinedFamily",
    "Density",
    "Device",
    "Drift",
    "Family",
    "Fit",
    "FitBatch",
    "GoodnessOfFit",
    "Measure",
    "Model",
    "NearestIndex",
    "Neighbours",
    "Quantile",
    "Ranking",
    "Significance",
    "Sweep",
    "SweepBatch",
    "Top",
    "contributions",
    "define",
    "devices",
    "divergence",
    "drift",
    "entropy",
    "families",
    "fit",
    "histogram",
    "measures",
    "nearest",
    "pairwise",
    "plot_comparison",
    "plot_pairwise",
    "rank",
    "set_memory_limit",
    "set_threads",
    "significance",
    "sweep",
]

for _name in __all__:
    if isinstance(globals()[_name], type):
        _pickles.publish(globals()[_name])
