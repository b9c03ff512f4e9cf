"""A peak over a falling background, as a formula, fitted with no starting values.

The counts are those of iminuit's tutorial on cost functions (MIT licence), drawn again.
"""

from math import inf
from pathlib import Path

import numpy as np

import kullback as kb

# Each part is normalised over the range, so that z is the signal's share of the counts.
SIGNAL = "normal_pdf(x, mu, sigma) / (normal_cdf(2, mu, sigma) - normal_cdf(0, mu, sigma))"
BACKGROUND = "exp(-x / tau) / (tau * (1 - exp(-2 / tau)))"
family = kb.define(
    f"z * {SIGNAL} + (1 - z) * {BACKGROUND}",
    {"z": (0, 1), "mu": (-inf, inf), "sigma": (0, inf), "tau": (0, inf)},
    support=(0, 2),
    name="signal",
)

table = np.loadtxt(Path(__file__).with_suffix(".csv"), delimiter=",", skiprows=1)
fitted = kb.fit(kb.Bins(np.append(table[:, 0], table[-1, 1]), table[:, 2]), family)
for name, value in fitted.parameters.items():
    print(f"{name} = {value:.7f} ± {fitted.standard_errors[name]:.4f}")
print(f"log-likelihood {fitted.log_likelihood:.6f}, p-value {fitted.p_value:.2f}")

if __name__ == "__main__":
    fitted.plot("mass").save("signal_background.svg")
