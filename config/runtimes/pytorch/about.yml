title: PyTorch
module: torch
repository: pytorch/pytorch
