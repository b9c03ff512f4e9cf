"""The textbook formulas under PyTorch's float64 autograd, and the bounds that ours are held to."""

import numpy as np
import torch


def _kl(log_p, log_q):
    return (log_p.exp() * (log_p - log_q)).sum(-1)


def _js(log_p, log_q, weight=0.5):
    mixture = torch.logaddexp(log_p + np.log(weight), log_q + np.log(1 - weight))
    return weight * _kl(log_p, mixture) + (1 - weight) * _kl(log_q, mixture)


def _renyi(order):
    return lambda p, q: (order * p + (1 - order) * q).logsumexp(-1) / (order - 1)


FORMULAS = {
    "kl": _kl,
    "reverse_kl": lambda p, q: _kl(q, p),
    "jeffreys": lambda p, q: _kl(p, q) + _kl(q, p),
    "js": _js,
    "js:0.1": lambda p, q: _js(p, q, 0.1),
    "js_distance": lambda p, q: _js(p, q).sqrt(),
    "cross_entropy": lambda p, q: -(p.exp() * q).sum(-1),
    "hellinger": lambda p, q: (((p / 2).exp() - (q / 2).exp()).square().sum(-1) / 2).sqrt(),
    "total_variation": lambda p, q: (p.exp() - q.exp()).abs().sum(-1) / 2,
    "symmetric_chi2": lambda p, q: ((p.exp() - q.exp()) ** 2 / (p.exp() + q.exp())).sum(-1) / 2,
    "renyi:0.3": _renyi(0.3),
    "renyi:2": _renyi(2),
    "entropy": lambda p, _: -(p.exp() * p).sum(-1),
}


def doubles(array):
    if isinstance(array, torch.Tensor):
        return array.detach().cpu().double()
    return torch.tensor(np.asarray(array).astype(np.float64))


def pairs(bins, differences=(1, 0.1, 1e-2, 1e-4), seed=0):
    """Logits, with a row for each size of difference between the sides."""
    p, noise = np.random.default_rng(seed).standard_normal((2, len(differences), bins))
    return 3 * p, 3 * p + np.array(differences)[:, None] * noise


class Exact:
    """The results for p and q as they are stored, and the gradients of the results' sum."""

    def __init__(self, measure, p, q, logits=True, temperature=1):
        inputs = [doubles(each).requires_grad_() for each in (p, q)]
        logs = [
            (each / temperature if logits in (True, name) else each.log()).log_softmax(-1)
            for name, each in zip("pq", inputs, strict=True)
        ]
        result = FORMULAS[measure](*logs)
        self.result = result.detach()
        self.by = dict(
            zip("pq", torch.autograd.grad(result.sum(), inputs, allow_unused=True), strict=True)
        )
        self._rounding = (
            (20 if logits else 1) * torch.maximum(*logs).detach().amax(-1).exp() / temperature
        )

    def assert_result(self, found):
        torch.testing.assert_close(doubles(found), self.result, rtol=1e-4, atol=2e-5)

    def assert_gradient(self, side, found):
        """Within r G + e M / temperature, before it was rounded to its type."""
        name = str(found.dtype).rpartition(".")[2]
        r, e = (1e-11, 4e-15) if name == "float64" else (1e-4, 1e-6)
        exact, kind = self.by[side], torch.finfo(getattr(torch, name))
        bound = (r * exact.abs().amax(-1) + e * self._rounding)[..., None]
        bound = bound + kind.eps * (exact.abs() + kind.smallest_normal)
        assert tuple(found.shape) == exact.shape
        worst = ((doubles(found) - exact).abs() / bound).amax(-1)
        assert (worst <= 1).all(), f"by {side}, in bounds: {worst}"
