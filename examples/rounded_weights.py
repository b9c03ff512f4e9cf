"""What rounding GPT-2's weights costs, token by token. Needs PyTorch and Transformers."""

from collections.abc import Callable
from functools import partial

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import kullback as kb

MODEL = "openai-community/gpt2"
TEXT = (
    "The ferry left the harbour an hour late. Most of the passengers stayed below, but a few stood "
    "on deck to watch the lights of the town go out one by one behind the headland. Nobody spoke "
    "until the captain came down to say that the crossing would be rough."
)


def to_integers(weights: torch.Tensor, bits: int) -> torch.Tensor:
    """The nearest of evenly spaced levels, with a scale for each output."""
    step = weights.abs().amax(0) / (2 ** (bits - 1) - 1)
    return (weights / step).round() * step


ROUNDINGS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "float16": torch.Tensor.half,
    "bfloat16": torch.Tensor.bfloat16,
    "8 bits": partial(to_integers, bits=8),
    "4 bits": partial(to_integers, bits=4),
}

model = AutoModelForCausalLM.from_pretrained(MODEL).requires_grad_(False)
tokens = AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt")["input_ids"]
matrices = [each for each in model.transformer.h.parameters() if each.ndim == 2]
originals = [each.clone() for each in matrices]
exact = model(tokens).logits[0]

print(f"{'weights':10}{'mean KL':>10}{'median':>10}{'worst':>10}  same top token")
for name, rounded in ROUNDINGS.items():
    for matrix, original in zip(matrices, originals, strict=True):
        matrix.copy_(rounded(original))
    logits = model(tokens).logits[0]
    kl = kb.divergence(exact, logits, logits=True)
    agreement = (exact.argmax(-1) == logits.argmax(-1)).float().mean()
    print(f"{name:10}{kl.mean():10.2e}{kl.median():10.2e}{kl.max():10.2e}  {agreement:.0%}")
