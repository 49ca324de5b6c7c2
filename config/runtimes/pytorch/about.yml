title: PyTorch
module: torch
