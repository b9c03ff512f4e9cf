"""Calls per hour at a call centre: from a sweep to a fit to a test of that fit.

calls.csv holds the 100 hourly counts from a 2020 post on the SAS blog on SAS/IML.
"""

from pathlib import Path

import numpy as np

import kullback as kb

calls = np.loadtxt(Path(__file__).with_name("calls.csv"), skiprows=1)

swept = kb.sweep(calls, "poisson", {"lambda": "4:16:0.1"})
print(f"Best of {swept.candidates} rates: {swept.best['lambda']}, KL {swept.divergence:.6f} nats")

fitted = kb.fit(calls, "poisson")
rate, error = fitted.parameters["lambda"], fitted.standard_errors["lambda"]
print(f"Fitted rate: {rate:.2f} with a standard error of {error:.3f}")
print(f"G-test: p = {fitted.p_value:.2f} on {fitted.degrees_of_freedom:.0f} degrees of freedom")
print(f"Chance of more than 15 calls in an hour: {1 - fitted.cdf(15):.3f}")
print(kb.rank(calls))
