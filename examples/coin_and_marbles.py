"""Entropy, cross-entropy and KL in both directions, in bits."""

import kullback as kb

cases = {"coin": ([0.5, 0.5], [0.25, 0.75]), "marbles": ([10, 40, 50], [80, 15, 5])}

for name, (truth, belief) in cases.items():
    print(f"{name}:")
    print(f"  entropy of the truth    {kb.entropy(truth, base=2):.4f} bits")
    print(f"  cross-entropy           {kb.divergence(truth, belief, 'cross_entropy', base=2):.4f}")
    print(f"  KL(truth || belief)     {kb.divergence(truth, belief, base=2):.4f}")
    print(f"  KL(belief || truth)     {kb.divergence(belief, truth, base=2):.4f}")
