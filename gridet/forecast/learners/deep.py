"""Recurrent and convolutional learners in PyTorch. Components are channels of one network."""

import copy
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from gridet.forecast.learners.predictors import Predictors

BATCH = 128
MOST_STEPS = 800
MOST_EPOCHS = 40
CHECKS = 16
HELD_BACK = 0.15
ROWS_AT_ONCE = 4096

_SEEDING = threading.Lock()  # PyTorch draws first weights from one generator for the whole process


class NeuralNet(nn.Module):
    def __init__(
        self, predictors: Predictors, outputs: int, width: int, convolution: bool, directions: int
    ) -> None:
        super().__init__()
        _, channels, lags = predictors.sequence.shape
        self.convolution = nn.Conv1d(channels, width, 3, padding=1) if convolution else None
        channels = width if convolution else channels
        self.memory = (
            nn.LSTM(channels, width, batch_first=True, bidirectional=directions == 2) if directions else None
        )
        summary = width * (directions or lags) + predictors.context.shape[1]
        self.head = nn.Sequential(nn.Linear(summary, width), nn.Tanh(), nn.Linear(width, outputs))

    def forward(self, sequence: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        if self.convolution is not None:
            sequence = torch.relu(self.convolution(sequence))
        if self.memory is not None:
            sequence = self.memory(sequence.transpose(1, 2))[1][0].transpose(0, 1)
        return self.head(torch.cat([sequence.flatten(1), context], dim=1))


class Deep:
    """Trained with Adam; the weights that did best on the newest rows, which are held back, are kept."""

    def __init__(
        self, seed: int, convolution: bool, directions: int, width: int = 32, rate: float = 0.01
    ) -> None:
        self.seed, self.rate, self.layout = seed, rate, (width, convolution, directions)

    def fit(self, predictors: Predictors, targets: np.ndarray) -> None:
        self.shape = targets.shape[1:]
        with _SEEDING, torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            network = NeuralNet(predictors, targets[0].size, *self.layout)
        with _device() as device:
            self.network = self._train(
                network.to(device), *_tensors(device, predictors.sequence, predictors.context, targets)
            )

    def predict(self, predictors: Predictors) -> np.ndarray:
        with _device() as device, torch.no_grad():
            network = copy.deepcopy(self.network).to(device)
            batches = (
                predictors[start : start + ROWS_AT_ONCE] for start in range(0, len(predictors), ROWS_AT_ONCE)
            )
            parts = [network(*_tensors(device, batch.sequence, batch.context)).cpu() for batch in batches]
        return torch.cat(parts).numpy().astype(np.float64).reshape(-1, *self.shape)

    def _train(
        self, network: NeuralNet, sequence: torch.Tensor, context: torch.Tensor, targets: torch.Tensor
    ) -> NeuralNet:
        def errors(rows: torch.Tensor) -> torch.Tensor:
            return network(sequence[rows], context[rows]).reshape(-1, *self.shape) - targets[rows]

        count = len(targets) - max(1, round(HELD_BACK * len(targets)))
        held_back = torch.arange(count, len(targets), 1 + (len(targets) - count) // ROWS_AT_ONCE)
        steps = min(MOST_STEPS, MOST_EPOCHS * (1 + count // BATCH))
        batches = torch.randint(count, (steps, BATCH), generator=torch.Generator().manual_seed(self.seed))
        optimiser = torch.optim.AdamW(network.parameters(), self.rate, weight_decay=0.05, fused=True)
        best, lowest = network, np.inf
        for step, rows in enumerate(batches):
            optimiser.param_groups[0]["lr"] = self.rate * (1 - step / steps)
            error = errors(rows)
            # Each component should be right, and above all their sum.
            loss = error.sum(1).square().mean() + error.square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            if (steps - 1 - step) % max(1, steps // CHECKS) == 0:
                with torch.no_grad():
                    score = errors(held_back).sum(1).square().mean().item()
                if score < lowest:
                    best, lowest = copy.deepcopy(network), score
        return best.cpu()


def _tensors(device: str, *arrays: np.ndarray) -> list[torch.Tensor]:
    return [torch.tensor(array, dtype=torch.float32, device=device) for array in arrays]


@contextmanager
def _device() -> Iterator[str]:
    """A GPU where there is one. Either way, sums are taken in one order, so that a seed fixes the result."""
    torch.set_num_threads(1)
    if not torch.cuda.is_available():
        yield "cpu"
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True):
        yield "cuda"
