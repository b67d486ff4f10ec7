"""The digit network in eager PyTorch. Run in the peers' environment; prints JSON."""

import json
import sys
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

BATCH = 250


def epochs(data: dict, seed: int, schedule: dict | None) -> Iterator[tuple[float, float]]:
    """Seconds of training so far, and the test accuracy, after each epoch."""
    start, spent = time.perf_counter(), 0.0
    torch.manual_seed(seed)
    x, y = torch.tensor(data["x"]).flatten(1) / 255, torch.tensor(data["y"]).long()
    layers = [nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)]
    model = nn.Sequential(*layers)
    optimizer = torch.optim.Adam(
        model.parameters(), betas=schedule["betas"] if schedule else (0.9, 0.999)
    )
    rates = iter(schedule["rates"] if schedule else [])
    loss = nn.CrossEntropyLoss(label_smoothing=schedule["smoothing"] if schedule else 0)
    for _ in range(len(schedule["rates"]) * BATCH // len(x) if schedule else 30):
        for rows in torch.randperm(len(x)).split(BATCH):
            optimizer.param_groups[0]["lr"] = next(rates, 0.001)
            optimizer.zero_grad()
            loss(model(x[rows]), y[rows]).backward()
            optimizer.step()
        spent += time.perf_counter() - start
        guesses = model(torch.tensor(data["x_test"]).flatten(1) / 255).argmax(1).numpy()
        yield spent, float(np.mean(guesses == data["y_test"]))
        start = time.perf_counter()


if __name__ == "__main__":
    path, seed, schedule = sys.argv[1], int(sys.argv[2]), json.load(sys.stdin)
    data, history = dict(np.load(path)), []
    torch.optim.Adam([torch.zeros(1)])  # it imports a compiler on first use, which is not training
    for spent, accuracy in epochs(data, seed, schedule):
        history.append((spent, accuracy))
        if accuracy >= 0.98 and not schedule:
            break
    print(json.dumps({"history": history, "version": torch.__version__}))
