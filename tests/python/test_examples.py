"""The programs in examples/, and the examples in docstrings."""

import doctest
import re
import runpy

import pytest

import kullback
from support import ROOT

EXPECTED = {
    "call_centre": [
        "Best of 121 rates: 10.7, KL 0.104792",
        "10.71 with a standard error of 0.327",
        "1. poisson",
    ],
    "waiting_times": [
        "normal with mu 1.000, sigma 0.577 loses 0.1207",
        "exponential with rate 1.000 loses 0.2510",
    ],
    "coin_and_marbles": ["1.0000 bits", "1.2075", "0.2075", "0.1887", "1.9270", "2.0216"],
    "nearest_documents": ["documents over", "mime/audio.py: mime/image.py 0."],
    "two_modes": [
        "kl: mu 0.60, sigma 3.03, divergence 0.8520",
        "reverse_kl: mu 3.00, sigma 0.50, divergence 0.5108",
        "js: mu 3.00, sigma 0.50, divergence 0.1639",
    ],
    "signal_background": ["z = 0.5396342 ± 0.0153", "log-likelihood -4741.164462"],
    "product_demand": ["100000 data sets"],
    "distil_gpt2": ["step 4: KL 0."],
    "rounded_weights": ["bfloat16", "4 bits"],
}


MODELS = {
    "distil_gpt2": ["openai-community/gpt2", "distilbert/distilgpt2"],
    "rounded_weights": ["openai-community/gpt2"],
}


def require_model(name):
    hub = pytest.importorskip("huggingface_hub")
    pytest.importorskip("transformers")
    try:
        hub.hf_hub_download(name, "model.safetensors")
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_programs(path, capsys):
    for name in MODELS.get(path.stem, ()):
        require_model(name)
    runpy.run_path(str(path))
    printed = capsys.readouterr().out
    for line in EXPECTED[path.stem]:
        assert line in printed
    if path.stem == "distil_gpt2":
        losses = [float(each) for each in re.findall(r"KL (\S+)", printed)]
        assert losses == sorted(losses, reverse=True)
        assert losses[-1] < 0.7 * losses[0]
    if path.stem == "rounded_weights":
        means = [float(line[10:20]) for line in printed.splitlines()[1:]]
        assert means == sorted(means)
        assert means[0] < 1e-5 < 1e-2 < means[-1]
    if path.stem == "product_demand":
        covered, rejected = map(float, re.findall(r"(\d+\.\d)%", printed))
        assert covered == pytest.approx(95, abs=2)
        assert rejected == pytest.approx(5, abs=2)
        assert "not_converged" not in printed


def test_docstrings():
    # By object, since public classes name the package as their module.
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    found = finder.find(kullback)[:1]
    for name in kullback.__all__:
        found += finder.find(getattr(kullback, name), module=False, globs={})
    results = [runner.run(each) for each in found]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > len(kullback.__all__)
