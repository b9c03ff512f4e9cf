"""Skewed waiting times: what is lost by calling them normal, or exponential?"""

import numpy as np

import kullback as kb

minutes = np.linspace(0, 12, 12_001)
waits = kb.Density(minutes, kb.Model("gamma", {"shape": 3, "rate": 3}).pdf(minutes))

for fitted in kb.rank(waits, ["normal", "exponential"]):
    parameters = ", ".join(f"{name} {value:.3f}" for name, value in fitted.parameters.items())
    print(f"{fitted.family} with {parameters} loses {fitted.divergence:.4f} nats")
