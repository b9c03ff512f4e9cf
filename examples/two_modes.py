"""One normal against two modes: forward KL covers both, and reverse KL picks one."""

import numpy as np

import kullback as kb

x = np.linspace(-10, 10, 401)
modes = kb.Model("normal_mixture", {"weight": 0.4, "mu1": -3, "sigma1": 1, "mu2": 3, "sigma2": 0.5})
target = kb.Density(x, modes.pdf(x))

for measure in "kl", "reverse_kl", "js":
    fitted = kb.fit(target, "normal", measure)
    mu, sigma = fitted.parameters["mu"], fitted.parameters["sigma"]
    print(f"{measure}: mu {mu:.2f}, sigma {sigma:.2f}, divergence {fitted.divergence:.4f} nats")
