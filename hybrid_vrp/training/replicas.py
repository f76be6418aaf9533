"""Data-parallel training. Each function does nothing unless the caller has a process group."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, distributed


def _together() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def rank() -> int:
    return distributed.get_rank() if _together() else 0


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Under torchrun, belong to its process group, with one GPU a process."""
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def agreed(value: float, device: torch.device) -> float:
    """The first process's `value`. Clocks differ, but all must take the same steps."""
    if not _together():
        return value
    shared = torch.tensor(value, dtype=torch.float64, device=device)
    distributed.broadcast(shared, src=0)
    return shared.item()


def average_gradients(parameters: list[Tensor]) -> None:
    """Give each parameter the mean of its gradients; a batch that did not use it counts as 0."""
    if not _together():
        return
    own = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    flat = torch.cat([gradient.flatten() for gradient in own]) / distributed.get_world_size()
    distributed.all_reduce(flat)
    for weights, mean in zip(parameters, flat.split([p.numel() for p in parameters]), strict=True):
        weights.grad = mean.view_as(weights)
