from __future__ import annotations

from contextlib import nullcontext
from typing import Any, Callable, Sequence

import torch
import torch.utils.dlpack

ERRORS = (RuntimeError, ValueError, BufferError)
_NAMES = {"cpu": "cpu", "gpu": "cuda"}

matmul, tanh, total = torch.matmul, torch.tanh, torch.sum
to_dlpack, from_dlpack = torch.utils.dlpack.to_dlpack, torch.utils.dlpack.from_dlpack


def prepare(device: str) -> None:
    torch.set_float32_matmul_precision("highest")


def on(device: str) -> Any:
    return nullcontext()


def put(array: Any, device: str) -> Any:
    return torch.tensor(array, device=_NAMES[device])


def get(tensor: Any) -> Any:
    return tensor.detach().cpu().numpy()


def copy(tensor: Any, device: str) -> Any:
    return tensor.to(_NAMES[device], copy=True)


def device_of(tensor: Any) -> str:
    return "gpu" if tensor.is_cuda else str(tensor.device.type)


def gradients(function: Callable[..., Any], inputs: Sequence[Any]) -> list[Any]:
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    return list(torch.autograd.grad(function(*leaves), leaves))


def gpu_bytes_in_use() -> int:
    return int(torch.cuda.memory_allocated())
