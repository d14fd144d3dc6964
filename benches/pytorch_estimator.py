"""Trains FEFFuL's estimator in PyTorch, for `cargo run --bin estimator`.

Reads {"voxels": samples, "labels": booleans, "epochs": N, "threads": N} from stdin, and prints the training time in
seconds and the final loss.
"""

import json
import sys
import time

import torch
from torch import nn

CHANNELS = 16
GRID_SHAPE = (7, 5, 5)


def build_conv_layers(in_channels: int) -> list[nn.Module]:
    return [nn.Conv3d(in_channels, CHANNELS, 3, padding=1, bias=False), nn.BatchNorm3d(CHANNELS)]


def train(voxels: torch.Tensor, labels: torch.Tensor, epochs: int) -> float:
    stem = nn.Sequential(*build_conv_layers(2), nn.ReLU())
    blocks = [
        nn.Sequential(
            *build_conv_layers(CHANNELS), nn.ReLU(), nn.Dropout(0.6), *build_conv_layers(CHANNELS), nn.Dropout(0.6)
        )
        for _ in range(2)
    ]
    head = nn.Sequential(nn.Dropout(0.5), nn.Flatten(), nn.Linear(CHANNELS * voxels[0, 0].numel(), 1))
    model = nn.ModuleList([stem, *blocks, head])

    def compute_loss(batch: torch.Tensor) -> torch.Tensor:
        activations = stem(voxels[batch])
        for block in blocks:
            activations = torch.relu(activations + block(activations))
        return nn.functional.binary_cross_entropy_with_logits(head(activations)[:, 0], labels[batch])

    optimiser = torch.optim.Adam(model.parameters(), lr=0.001, fused=True)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(32):
            optimiser.zero_grad()
            compute_loss(batch).backward()
            optimiser.step()
    model.eval()
    return float(compute_loss(torch.arange(len(labels))).item())


def main() -> None:
    job = json.load(sys.stdin)
    torch.set_flush_denormal(True)
    torch.set_num_threads(job["threads"])
    # Keep the channels-last memory layout, which is faster in PyTorch here.
    voxels = torch.tensor(job["voxels"]).reshape(-1, *GRID_SHAPE, 2).permute(0, 4, 1, 2, 3)
    labels = torch.tensor(job["labels"], dtype=torch.float32)
    train(voxels, labels, 1)  # to warm up
    start = time.perf_counter()
    loss = train(voxels, labels, job["epochs"])
    print(time.perf_counter() - start, loss)


if __name__ == "__main__":
    main()
