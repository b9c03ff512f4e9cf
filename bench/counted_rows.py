"""The row-wise GPU jobs whose counts docs/performance.md gives, for a simulator that counts.

    python bench/counted_rows.py MEASURE TYPE BINS [--logits] [--gradient]

It prints the number of bins, to divide the instructions by, and the bytes that the kernels moved
for each if the simulator is profiling. Nothing that this prints is a time on a GPU.
"""

import argparse
import ctypes

import torch

import kullback as kb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure")
    parser.add_argument("type")
    parser.add_argument("bins", type=int)
    parser.add_argument("--logits", action="store_true")
    parser.add_argument("--gradient", action="store_true")
    job = parser.parse_args()
    shape = 2, max(1, 2**16 // job.bins), job.bins
    values = 3 * torch.randn(shape) if job.logits else 0.01 + torch.rand(shape)
    p, q = (each.clone() for each in values.to(getattr(torch, job.type)))
    q.requires_grad_(job.gradient)
    results = kb.divergence(p, q, job.measure, logits=job.logits, device="cuda")
    if job.gradient:
        results.sum().backward()
    counter = ctypes.CDLL(None).gpusimCounter
    counter.restype = ctypes.c_double
    moved = counter(b"bytes_read") + counter(b"bytes_written")
    print(f"{p.numel()} bins, {moved / p.numel():.2f} bytes moved for each")


if __name__ == "__main__":
    main()
