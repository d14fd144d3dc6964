"""Trains the paper's autoencoder in PyTorch, for `cargo run --bin training`.

Reads {"shares": rows, "epochs": N, "threads": N, "seed": N} from stdin, and prints the training time in seconds and
the final loss. Each row is a terrain's normalised heights.
"""

import json
import sys
import time
from itertools import pairwise

import torch

LAYER_WIDTHS = (200, 64, 32, 64, 200)


def build_network() -> torch.nn.Module:
    layers: list[torch.nn.Module] = []
    for in_features, out_features in pairwise(LAYER_WIDTHS):
        dense = torch.nn.Linear(in_features, out_features)
        torch.nn.init.xavier_uniform_(dense.weight)
        torch.nn.init.zeros_(dense.bias)
        layers += [dense, torch.nn.ReLU(inplace=True)]
    return torch.nn.Sequential(*layers[:-1], torch.nn.Sigmoid())


def train(samples: torch.Tensor, epochs: int) -> float:
    network = build_network()
    optimiser = torch.optim.Adam(network.parameters(), lr=0.001, fused=True)
    for _ in range(epochs):
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(network(samples), samples).backward()
        optimiser.step()
    return float(torch.nn.functional.mse_loss(network(samples), samples).item())


def main() -> None:
    job = json.load(sys.stdin)
    # Subnormal numbers would slow PyTorch down, and Ambler avoids them too.
    torch.set_flush_denormal(True)
    torch.set_num_threads(job["threads"])
    torch.manual_seed(job["seed"])
    samples = torch.tensor(job["shares"], dtype=torch.float32)
    train(samples, 50)  # to warm up
    start = time.perf_counter()
    loss = train(samples, job["epochs"])
    print(time.perf_counter() - start, loss)


if __name__ == "__main__":
    main()
