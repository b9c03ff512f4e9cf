"""A negative binomial for the daily sales of each of 100,000 simulated products, in one call."""

import numpy as np

import kullback as kb

products, days, top = 100_000, 365, 30
random = np.random.default_rng(1)
mean = random.uniform(0.5, 6, (products, 1))
r = random.uniform(1, 8, (products, 1))

# One row per product: on how many days it sold 0, 1, ..., 29, and 30 or more.
sold = np.arange(top)
steps = (r + sold[:-1]) / sold[1:] * mean / (r + mean)
chances = np.cumprod(np.hstack([(r / (r + mean)) ** r, steps]), axis=1)
tally = random.multinomial(days, np.hstack([chances, np.zeros((products, 1))]))

fits = kb.fit(kb.Counts(np.arange(top + 1), tally, open_last=True), "negative_binomial")
print(fits)

inside = fits.status == "converged"
covered = (fits.lower["r"] <= r[:, 0]) & (r[:, 0] <= fits.upper["r"])
print(f"The 95% interval holds the true r for {covered[inside].mean():.1%} of the converged fits")
print(f"The G-test rejects {np.mean(fits.p_value < 0.05):.1%} at the 5% level")
print("The first product:", fits[0])
